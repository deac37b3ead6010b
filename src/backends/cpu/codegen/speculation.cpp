#include "backends/cpu/codegen/speculation.hpp"

#include <algorithm>
#include <optional>

namespace weft::cpu {
namespace {

using ir::Expr;
using ir::Op;
using Shortcuts = std::unordered_map<Expr, Expr>;

// The outcome of a comparison between x and zero, given that x is positive.
std::optional<bool> outcome_if_positive(const ir::Graph& graph, const ir::Node& condition, Expr x) {
  if (!ir::is_comparison(condition.op)) return std::nullopt;
  const bool x_is_first = condition.operands[0] == x;
  const ir::Node& other = graph[condition.operands[x_is_first ? 1 : 0]];
  if ((!x_is_first && condition.operands[1] != x) || other.op != Op::constant || other.payload != 0)
    return std::nullopt;
  return condition.op == Op::ne || (condition.op != Op::eq && !x_is_first);
}

Shortcuts find_guards(const ir::Graph& graph, const std::vector<Expr>& body, Expr x) {
  Shortcuts shortcuts;
  for (const Expr expr : body) {
    const ir::Node& node = graph[expr];
    if (node.op != Op::select) continue;
    if (const auto outcome = outcome_if_positive(graph, graph[node.operands[0]], x))
      shortcuts[expr] = node.operands[*outcome ? 1 : 2];
  }
  return shortcuts;
}

// Adds a shortcut for each select on whether the counter, perhaps as a 32-bit integer, equals an invariant.
void find_exclusions(const ir::Graph& graph, Expr counter, const std::vector<Expr>& body, Speculation& speculation) {
  const auto is_counter = [&](Expr expr) {
    const ir::Node& node = graph[expr];
    return expr == counter ||
           (node.op == Op::cast && node.operands[0] == counter && is_integer(node.type) && size_of(node.type) >= 4);
  };
  for (const Expr expr : body) {
    const ir::Node& node = graph[expr];
    if (node.op != Op::select) continue;
    const ir::Node& test = graph[node.operands[0]];
    if ((test.op != Op::eq && test.op != Op::ne) || std::ranges::none_of(test.operands, is_counter)) continue;
    const Expr other = test.operands[is_counter(test.operands[0]) ? 1 : 0];
    if (std::ranges::count(graph[other].loops, counter) > 0) continue;
    speculation.shortcuts[expr] = node.operands[test.op == Op::ne ? 1 : 2];
    speculation.excluded.push_back(other);
  }
}

// Whether `to` is NaN or infinite whenever `from` is.
bool spreads_special(const ir::Graph& graph, const std::vector<Expr>& body, const Shortcuts& shortcuts, Expr from,
                     Expr to) {
  std::unordered_set<Expr> reached{from};
  const auto is_reached = [&](Expr expr) { return reached.contains(expr); };
  for (const Expr expr : body) {
    const ir::Node& node = graph[expr];
    const bool spreads = is_float(node.type) && (node.op == Op::add || node.op == Op::sub || node.op == Op::mul ||
                                                 node.op == Op::fma || node.op == Op::neg || node.op == Op::cast);
    const auto shortcut = shortcuts.find(expr);
    if (shortcut != shortcuts.end() ? is_reached(shortcut->second)
                                    : spreads && std::ranges::any_of(node.operands, is_reached)) {
      reached.insert(expr);
    }
  }
  return is_reached(to);
}

}  // namespace

Speculation find_speculation(const ir::Graph& graph, const ir::Node& loop, const std::vector<Expr>& body) {
  Speculation speculation;
  find_exclusions(graph, loop.counter(), body, speculation);
  for (const Expr root : body) {
    if (graph[root].op != Op::rsqrt || graph[root].type != DType::float32) continue;
    Shortcuts guards = find_guards(graph, body, graph[root].operands[0]);
    guards.insert(speculation.shortcuts.begin(), speculation.shortcuts.end());
    const auto checked = std::ranges::find_if(body, [&](Expr carried) {
      if (graph[carried].op != Op::carried) return false;
      const Expr next = loop.next()[graph[carried].payload];
      return spreads_special(graph, body, guards, root, next) && spreads_special(graph, body, guards, carried, next);
    });
    if (checked == body.end()) continue;
    speculation.unchecked_rsqrts.insert(root);
    speculation.shortcuts.merge(guards);
    speculation.nan_checks.push_back(graph[*checked].payload);
  }
  return speculation;
}

}  // namespace weft::cpu
