#include "ir/index/flat.hpp"

namespace weft::ir {

Expr flatten(Graph& graph, std::span<const Expr> position, std::span<const Expr> shape) {
  Expr varying = graph.integer(0);
  Expr fixed = varying;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Node& node = graph[position[axis]];
    const bool has_constant = node.op == Op::add && graph.as_integer(node.operands[1]);
    const std::optional<Expr> whole = rejoin(graph, varying, position[axis], shape[axis]);
    varying =
        whole ? *whole : graph.add(graph.mul(varying, shape[axis]), has_constant ? node.operands[0] : position[axis]);
    fixed = graph.add(graph.mul(fixed, shape[axis]), has_constant ? node.operands[1] : graph.integer(0));
  }
  return graph.add(varying, fixed);
}

std::vector<Expr> unflatten(Graph& graph, Expr flat, std::span<const Expr> shape) {
  std::vector<Expr> position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    position[axis] = graph.apply(Op::rem, {flat, shape[axis]});
    flat = graph.apply(Op::div, {flat, shape[axis]});
  }
  if (!shape.empty()) position[0] = graph.as_integer(shape[0]) == 1 ? graph.integer(0) : flat;
  return position;
}

std::optional<Expr> rejoin(Graph& graph, Expr outer, Expr inner, Expr extent) {
  const Node& remainder = graph[inner];
  const bool matches =
      remainder.op == Op::rem && remainder.operands[1] == extent && outer == graph.apply(Op::div, remainder.operands);
  return matches ? std::optional(remainder.operands[0]) : std::nullopt;
}

}  // namespace weft::ir
