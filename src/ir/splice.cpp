#include "ir/splice.hpp"

#include <algorithm>

#include "ir/rewrite.hpp"

namespace weft::ir {

void Copier::copy_contents(Region& region) {
  const std::size_t opened = to_.open_region();
  for (const std::size_t place : region.definitions) copy_definition(place);
  region = to_.close_region(opened, region.yields);
}

void Copier::copy_definition(std::size_t place) {
  if (!dropped_.empty() && dropped_[place]) return;
  const Definition& definition = from_.definitions[place];
  Operation operation = definition.operation;
  std::visit(Overloaded{[&](Let& let) { let.variable = to_.variable_of(renamed(let.variable)); },
                        [&](Loop& loop) {
                          loop.index = to_.variable_of(renamed(loop.index));
                          copy_contents(loop.body);
                        },
                        [&](Branch& branch) {
                          for (Region& arm : branch.arms) copy_contents(arm);
                        },
                        [](auto&) {}},
             operation);
  const std::vector<Expr> copies = copy(expressions_of(operation));
  const References references = references_of(operation);
  for (std::size_t k = 0; k < copies.size(); ++k) *references.expressions[k] = copies[k];
  for (ArrayId* source : references.sources) *source = renamed(*source);

  std::vector<ArrayType> types;
  for (const ArrayId result : definition.results) types.push_back(copy(from_[result]));
  const std::vector<ArrayId> results = to_.define_with(std::move(operation), types);
  if (!definition.location.empty()) to_.definitions.back().location = definition.location;
  for (std::size_t k = 0; k < results.size(); ++k) renamed(definition.results[k]) = results[k];
}

std::vector<Expr> Copier::copy(std::span<const Expr> roots) {
  return rewrite(from_.graph, to_.graph, roots, [&](Expr old, std::span<const Expr> operands) -> std::optional<Expr> {
    const Node& node = from_.graph[old];
    if (node.op == Op::variable) return variables_.at(node.payload);
    if (node.op != Op::load) return std::nullopt;
    return to_.graph.load(renamed(node.array()), node.type, {operands.begin(), operands.end()}, node.edges());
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
  const std::size_t first_new = program.definitions.size();
  for (const std::size_t place : callee.top_level) {
    const Definition& definition = callee.definitions[place];
    if (!std::holds_alternative<Input>(definition.operation)) {
      copier.copy_definition(place);
      continue;
    }
    const Shape shape = copier.copy(callee[definition.results[0]].shape);
    const ArrayId given = inputs[std::ranges::find(ports, definition.results[0]) - ports.begin()];
    copier.renamed(definition.results[0]) =
        shape == program[given].shape ? given
                                      : program.define_map({program.load(given, program.identity(shape))}, shape)[0];
  }
  for (Definition& definition : std::span(program.definitions).subspan(first_new)) {
    if (auto* check = std::get_if<Check>(&definition.operation)) check->message = label + ": " + check->message;
    if (auto* native = std::get_if<Native>(&definition.operation)) native->reason = label + ": " + native->reason;
    if (definition.location != program.location) definition.location = label + ": " + definition.location;
  }
  std::vector<ArrayId> outputs;
  for (const Output& output : callee.outputs) outputs.push_back(copier.renamed(output.array));
  return outputs;
}

}  // namespace weft::ir
