#include "autodiff/replay.hpp"

#include "ir/rewrite.hpp"

namespace weft::autodiff {
namespace {

std::vector<Expr> renamed_in(ir::Graph& graph, const std::vector<Expr>& roots, const Replay& arrays,
                             const std::map<ir::VariableId, Expr>& variables) {
  return ir::rewrite(graph, graph, roots, [&](Expr old, std::span<const Expr> operands) -> std::optional<Expr> {
    const ir::Node& node = graph[old];
    if (node.op == Op::load)
      return graph.load(arrays(node.array()), node.type, {operands.begin(), operands.end()}, node.edges());
    const auto variable = variables.find(static_cast<ir::VariableId>(node.payload));
    return node.op == Op::variable && variable != variables.end() ? std::optional(variable->second) : std::nullopt;
  });
}

}  // namespace

Arrays Replay::operator()(Arrays arrays) const {
  for (ArrayId& array : arrays) array = (*this)(array);
  return arrays;
}

Term Replay::operator()(Expr expr) const {
  return builder_.term(renamed_in(builder_.graph, {expr}, *this, variables_)[0]);
}

void Replay::bind(const Arrays& originals, const Arrays& copies) {
  for (std::size_t k = 0; k < originals.size(); ++k) {
    arrays_[originals[k]] = copies[k];
    const Shape shape = builder_.shape_of(copies[k]);
    for (std::size_t axis = 0; const Expr extent : builder_.shape_of(originals[k])) {
      if ((*this)(extent).expr() != shape[axis]) variables_[builder_.program.variable_of(extent)] = shape[axis];
      ++axis;
    }
  }
}

void Replay::bind(const ir::Loop& loop, const Term& index, const Arrays& carried) {
  variables_[loop.index] = index.expr();
  bind(builder_.program.carried_by(loop), carried);
}

Arrays Replay::copy(const ir::Region& region) {
  for (const std::size_t place : region.definitions) copy(place);
  return (*this)(region.yields);
}

void Replay::copy(std::size_t place) {
  ir::Program& program = builder_.program;
  ir::Definition definition = builder_.definition(place);
  ir::Operation& operation = definition.operation;
  if (std::holds_alternative<ir::Carried>(operation) ||
      (std::holds_alternative<ir::Check>(operation) && !keeps_checks_))
    return;
  program.location = definition.location;
  if (const auto* loop = std::get_if<ir::Loop>(&operation)) {
    const auto body = [&](const Term& index, const Arrays& carried) {
      bind(*loop, index, carried);
      return Iteration{copy(loop->body), (*this)(loop->stop).expr()};
    };
    return bind(definition.results,
                builder_.loop((*this)(loop->count), (*this)(loop->initial), free_axes_of(program, *loop), body));
  }
  if (const auto* branch = std::get_if<ir::Branch>(&operation)) {
    const auto arm = [&](std::size_t which) { return copy(branch->arms.at(which)); };
    return bind(definition.results, builder_.branch((*this)(branch->condition), arm));
  }
  if (auto* let = std::get_if<ir::Let>(&operation)) {
    const Expr variable = variables_[let->variable] = program.declare(program.variables[slot(let->variable)]);
    let->variable = program.variable_of(variable);
  }
  const std::vector<Expr> expressions = renamed_in(program.graph, ir::expressions_of(operation), *this, variables_);
  const ir::References references = ir::references_of(operation);
  for (std::size_t k = 0; k < expressions.size(); ++k) *references.expressions[k] = expressions[k];
  for (ArrayId* source : references.sources) *source = (*this)(*source);
  std::vector<ir::ArrayType> types;
  for (const ArrayId result : definition.results)
    types.push_back({builder_.type_of(result), renamed_in(program.graph, program[result].shape, *this, variables_)});
  for (std::size_t k = 0; const ArrayId result : program.define_with(std::move(operation), types))
    arrays_[definition.results[k++]] = result;
}

}  // namespace weft::autodiff
