#include "ir/traverse.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <unordered_set>
#include <utility>

namespace weft::ir {

std::vector<Expr> post_order(const Graph& graph, std::span<const Expr> roots) {
  struct Visit {
    Expr expr;
    bool operands_done;
  };
  std::vector<Expr> order;
  std::unordered_set<Expr> seen;
  std::vector<Visit> stack;
  for (const Expr root : std::views::reverse(roots)) stack.push_back({root, false});
  while (!stack.empty()) {
    const Visit visit = stack.back();
    stack.pop_back();
    if (visit.operands_done) {
      order.push_back(visit.expr);
    } else if (seen.insert(visit.expr).second) {
      stack.push_back({visit.expr, true});
      const auto first = std::ssize(stack);
      for (const Expr operand : std::views::reverse(graph[visit.expr].operands)) stack.push_back({operand, false});
      std::ranges::stable_sort(stack.begin() + first, stack.end(), {},
                               [&](const Visit& each) { return graph[each.expr].depth; });
    }
  }
  return order;
}

std::vector<Expr> find_all(const Graph& graph, std::span<const Expr> roots, Op op) {
  std::vector<Expr> found = post_order(graph, roots);
  std::erase_if(found, [&](Expr expr) { return graph[expr].op != op; });
  return found;
}

Schedule schedule(const Graph& graph, std::span<const Expr> roots) {
  const std::vector<Expr> order = post_order(graph, roots);
  // Of the loops around a node, the innermost is the one that closes first.
  std::unordered_map<Expr, std::size_t> closes;
  for (const Expr expr : order) {
    if (graph[expr].op == Op::loop) closes.emplace(graph[expr].counter(), closes.size());
  }
  Schedule result;
  for (const Expr expr : order) {
    const std::vector<Expr>& loops = graph[expr].loops;
    if (loops.empty()) {
      result.top.push_back(expr);
    } else {
      result.bodies[std::ranges::min(loops, {}, [&](Expr counter) { return closes.at(counter); })].push_back(expr);
    }
  }
  return result;
}

}  // namespace weft::ir
