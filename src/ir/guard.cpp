#include "ir/guard.hpp"

#include <algorithm>
#include <unordered_map>

#include "ir/traverse.hpp"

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

bool is_branch(const Graph& graph, const Node& loop) {
  return graph.as_integer(graph[loop.counter()].operands[0]) == 1 && is_guarded(graph, loop);
}

bool is_while(const Graph& graph, const Node& loop) { return is_guarded(graph, loop) && !is_branch(graph, loop); }

bool may_never_end(const Graph& graph, std::span<const Expr> values) {
  return std::ranges::any_of(find_all(graph, values, Op::counter),
                             [&](Expr counter) { return graph.as_integer(graph[counter].operands[0]) == endless; });
}

std::vector<Expr> guarded_loop(Graph& graph, Expr counter, std::span<const Expr> initial, std::vector<Expr> next) {
  const Expr guard = graph.carried(counter, 0, DType::boolean);
  next[0] = graph.apply(Op::bit_and, {guard, next[0]});
  for (std::size_t which = 1; which < next.size(); ++which) {
    next[which] = graph.select(guard, next[which], graph.carried(counter, which, graph[next[which]].type));
  }
  return graph.loop(counter, initial, next);
}

std::vector<Expr> narrow_guards(Graph& graph, std::span<const Expr> roots,
                                const std::function<Expr(std::span<const Expr>)>& condition) {
  const Schedule order = schedule(graph, roots);
  std::unordered_map<Expr, Expr> conditions;
  std::vector<Expr> nest;
  const std::function<void(const std::vector<Expr>&)> visit = [&](const std::vector<Expr>& block) {
    for (const Expr expr : block) {
      const Node& loop = graph[expr];
      if (loop.op != Op::loop) continue;
      nest.push_back(expr);
      if (is_while(graph, loop)) conditions.emplace(expr, condition(nest));
      visit(order.body(loop));
      nest.pop_back();
    }
  };
  visit(order.top);
  if (conditions.empty()) return {roots.begin(), roots.end()};

  // The loops keep their counters, because the new conditions refer to values that those loops carry.
  std::unordered_map<Expr, Expr> rebuilt;
  const auto look_up = [&](std::span<const Expr> old) {
    std::vector<Expr> exprs;
    for (const Expr each : old) exprs.push_back(rebuilt.at(each));
    return exprs;
  };
  for (const Expr expr : post_order(graph, roots)) {
    std::vector<Expr> operands = look_up(graph[expr].operands);
    if (conditions.contains(expr)) operands[1] = graph.apply(Op::bit_and, {operands[1], conditions.at(expr)});
    rebuilt.emplace(expr, graph[expr].op == Op::counter ? expr : graph.remake(graph[expr], std::move(operands)));
  }
  return look_up(roots);
}

}  // namespace weft::ir
