#include "ir/index/simplify.hpp"

#include <algorithm>

#include "ir/rewrite.hpp"

namespace weft::ir {

bool cannot_overflow(const Graph& graph, Expr size, const IsBounded& is_bounded) {
  const Node& node = graph[size];
  if (!graph.is_size(size)) return false;
  const auto all_cannot = [&](std::span<const Expr> parts) {
    return std::ranges::all_of(parts, [&](Expr part) { return cannot_overflow(graph, part, is_bounded); });
  };
  if (node.type == DType::boolean) return node.op != Op::variable && all_cannot(node.operands);
  if (node.type != DType::int64) return false;
  return std::ranges::all_of(linear_form(graph, size).terms, [&](const LinearForm::Term& term) {
    const Node& factor = graph[term.expr];
    if (factor.op == Op::variable) return is_bounded(static_cast<VariableId>(factor.payload));
    return (factor.op == Op::minimum || factor.op == Op::maximum || factor.op == Op::select) &&
           all_cannot(factor.operands);
  });
}

std::vector<Expr> simplify(Graph& graph, std::span<const Expr> roots, const Facts& facts, const IsBounded& is_bounded) {
  return rewrite(graph, graph, roots, [&](Expr old, std::span<const Expr> operands) -> std::optional<Expr> {
    const Op op = graph[old].op;
    const auto is_safe = [&](Expr side) {
      return graph[side].type == DType::int64 && cannot_overflow(graph, side, is_bounded);
    };
    if ((!is_comparison(op) && op != Op::minimum && op != Op::maximum) || !std::ranges::all_of(operands, is_safe))
      return std::nullopt;
    const Polynomial excess = Polynomial(graph, operands[1]) - Polynomial(graph, operands[0]);
    const auto is_at_least = [&](const Polynomial& value, std::int64_t least) {
      return facts.is_not_negative(graph, value - least);
    };
    const auto outcome = [&](bool holds) { return graph.constant(DType::boolean, to_bits(holds)); };
    if (op == Op::lt || op == Op::le) {
      if (is_at_least(excess, op == Op::lt ? 1 : 0)) return outcome(true);
      if (is_at_least(0 - excess, op == Op::lt ? 0 : 1)) return outcome(false);
    } else if (is_comparison(op)) {
      if (is_at_least(excess, 1) || is_at_least(0 - excess, 1)) return outcome(op == Op::ne);
      if (is_at_least(excess, 0) && is_at_least(0 - excess, 0)) return outcome(op == Op::eq);
    } else {
      if (is_at_least(excess, 0)) return operands[op == Op::minimum ? 0 : 1];
      if (is_at_least(0 - excess, 0)) return operands[op == Op::minimum ? 1 : 0];
    }
    return std::nullopt;
  });
}

}  // namespace weft::ir
