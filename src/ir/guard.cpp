#include "ir/guard.hpp"

#include <algorithm>

namespace weft::ir {

bool is_guarded(const Graph& graph, const Node& loop) {
  const auto is_slot = [&](Expr expr, std::size_t which) {
    const Node& node = graph[expr];
    return node.op == Op::carried && node.operands[0] == loop.counter() && node.payload == which;
  };
  const auto is_guard = [&](Expr expr) { return is_slot(expr, 0); };
  const auto is_kept = [&](std::size_t which) {
    const Expr next = loop.next()[which];
    const Node& node = graph[next];
    if (is_slot(next, which)) return true;
    if (node.op == Op::select) return is_guard(node.operands[0]) && is_slot(node.operands[2], which);
    return which == 0 &&
           (graph.as_integer(next) == 0 || (node.op == Op::bit_and && std::ranges::any_of(node.operands, is_guard)));
  };
  bool guarded = graph[loop.initial()[0]].type == DType::boolean;
  for (std::size_t which = 0; which < loop.slots() && guarded; ++which) guarded = is_kept(which);
  return guarded;
}

std::vector<Expr> guarded_loop(Graph& graph, Expr counter, std::span<const Expr> initial, std::vector<Expr> next) {
  const Expr guard = graph.carried(counter, 0, DType::boolean);
  next[0] = graph.apply(Op::bit_and, {guard, next[0]});
  for (std::size_t which = 1; which < next.size(); ++which) {
    next[which] = graph.select(guard, next[which], graph.carried(counter, which, graph[next[which]].type));
  }
  return graph.loop(counter, initial, next);
}

}  // namespace weft::ir
