#include "ir/splice.hpp"

#include <algorithm>

#include "ir/rewrite.hpp"

namespace weft::ir {

void Copier::copy(const Definition& definition) {
  Operation operation = definition.operation;
  const std::vector<Expr> copies = copy(expressions_of(operation));
  const References references = references_of(operation);
  for (std::size_t k = 0; k < copies.size(); ++k) *references.expressions[k] = copies[k];
  for (ArrayId* source : references.sources) *source = renamed(*source);
  if (auto* let = std::get_if<Let>(&operation))
    let->variable = static_cast<VariableId>(to_.graph[variables_[slot(let->variable)]].payload);

  std::vector<DType> types(definition.results.size());
  std::ranges::transform(definition.results, types.begin(), [&](ArrayId result) { return from_[result].type; });
  const Shape shape = types.empty() ? Shape{} : copy(from_[definition.results[0]].shape);
  const std::vector<ArrayId> results = to_.define(std::move(operation), types, shape);
  for (std::size_t k = 0; k < results.size(); ++k) renamed(definition.results[k]) = results[k];
}

std::vector<Expr> Copier::copy(std::span<const Expr> roots) {
  return rewrite(from_.graph, to_.graph, roots, [&](Expr old, std::span<const Expr> operands) -> std::optional<Expr> {
    const Node& node = from_.graph[old];
    if (node.op == Op::variable) return variables_[node.payload];
    if (node.op != Op::load) return std::nullopt;
    return to_.load(renamed(node.array()), {operands.begin(), operands.end()}, node.edges());
  });
}

std::vector<ArrayId> splice(Program& program, const Program& callee, std::span<const ArrayId> inputs,
                            const std::function<Expr(const Variable&)>& parameter, const std::string& label) {
  std::vector<Expr> variables(callee.variables.size());
  for (std::size_t k = 0; const Variable& variable : callee.variables) {
    if (variable.kind != Variable::Kind::extent)
      variables[k] = variable.kind == Variable::Kind::parameter ? parameter(variable) : program.declare(variable);
    ++k;
  }
  const std::vector<ArrayId> ports = inputs_of(callee);
  for (std::size_t k = ports.size(); k-- > 0;) {
    for (std::size_t axis = callee[ports[k]].shape.size(); axis-- > 0;) {
      const Node& extent = callee.graph[callee[ports[k]].shape[axis]];
      if (extent.op == Op::variable && callee.variables[extent.payload].kind == Variable::Kind::extent)
        variables[extent.payload] = program[inputs[k]].shape[axis];
    }
  }

  Copier copier(callee, program, variables);
  for (Definition definition : callee.definitions) {
    if (auto* check = std::get_if<Check>(&definition.operation)) check->message = label + ": " + check->message;
    if (auto* native = std::get_if<Native>(&definition.operation)) native->reason = label + ": " + native->reason;
    if (!std::holds_alternative<Input>(definition.operation)) {
      copier.copy(definition);
      continue;
    }
    const Shape shape = copier.copy(callee[definition.results[0]].shape);
    const ArrayId given = inputs[std::ranges::find(ports, definition.results[0]) - ports.begin()];
    copier.renamed(definition.results[0]) =
        shape == program[given].shape ? given
                                      : program.define_map({program.load(given, program.identity(shape))}, shape)[0];
  }
  std::vector<ArrayId> outputs;
  for (const Output& output : callee.outputs) outputs.push_back(copier.renamed(output.array));
  return outputs;
}

}  // namespace weft::ir
