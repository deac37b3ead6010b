#include "ir/rewrite.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "ir/edges.hpp"
#include "ir/traverse.hpp"

namespace weft::ir {
namespace {

std::vector<Expr> look_up(const std::unordered_map<Expr, Expr>& table, std::span<const Expr> keys) {
  std::vector<Expr> values(keys.size());
  std::ranges::transform(keys, values.begin(), [&](Expr key) { return table.at(key); });
  return values;
}

std::vector<Expr> rebuild(const Graph& from, Graph& to, std::span<const Expr> order, std::span<const Expr> roots,
                          const Rule& rule) {
  std::unordered_map<Expr, Expr> rebuilt;
  for (const Expr expr : order) {
    std::vector<Expr> operands = look_up(rebuilt, from[expr].operands);
    const std::optional<Expr> replacement = rule(expr, operands);
    rebuilt.emplace(expr, replacement ? *replacement : to.remake(from[expr], std::move(operands)));
  }
  return look_up(rebuilt, roots);
}

}  // namespace

std::vector<Expr> rewrite(const Graph& from, Graph& to, std::span<const Expr> roots, const Rule& rule) {
  return rebuild(from, to, post_order(from, roots), roots, [&](Expr old, std::span<const Expr> operands) {
    return from[old].op == Op::counter ? to.counter(operands[0]) : rule(old, operands);
  });
}

std::vector<Expr> substitute(Graph& graph, std::span<const Expr> roots, std::span<const Expr> position) {
  AxisSet moved = 0;
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    if (position[axis] != graph.index(axis)) moved |= axis_bit(axis);
  }
  if (std::ranges::none_of(roots, [&](Expr root) { return (graph[root].axes & moved) != 0; })) {
    return {roots.begin(), roots.end()};
  }

  // A loop that changes is another loop, and needs a counter of its own; so then do the loops inside it.
  const std::vector<Expr> order = post_order(graph, roots);
  std::unordered_set<Expr> renewed;
  const auto is_renewed = [&](Expr counter) { return renewed.contains(counter); };
  for (const Expr expr : std::views::reverse(order)) {
    const Node& node = graph[expr];
    if (node.op == Op::loop && ((node.axes & moved) != 0 || std::ranges::any_of(node.loops, is_renewed))) {
      renewed.insert(node.counter());
    }
  }
  return rebuild(graph, graph, order, roots, [&](Expr old, std::span<const Expr> operands) -> std::optional<Expr> {
    if (graph[old].op == Op::index) return position[graph[old].payload];
    if (is_renewed(old)) return graph.counter(operands[0]);
    return std::nullopt;
  });
}

std::vector<Expr> Inliner::operator()(std::span<const Expr> roots) {
  Graph& graph = program_.graph;
  std::vector<Expr> stack(roots.begin(), roots.end());
  while (!stack.empty()) {
    const Expr expr = stack.back();
    if (done_.contains(expr)) {
      stack.pop_back();
      continue;
    }
    const std::optional<Expr> expanded = expansion(expr);
    const std::span<const Expr> needed = expanded ? std::span<const Expr>(&*expanded, 1) : graph[expr].operands;
    const std::size_t height = stack.size();
    std::ranges::copy_if(needed, std::back_inserter(stack), [&](Expr each) { return !done_.contains(each); });
    if (stack.size() == height) {
      done_.emplace(expr, expanded ? done_.at(*expanded) : graph.remake(graph[expr], look_up(done_, needed)));
    }
  }
  return look_up(done_, roots);
}

std::optional<Expr> Inliner::expansion(Expr expr) {
  const Node& node = program_.graph[expr];
  if (node.op != Op::load || !chosen_(node.array())) return std::nullopt;
  if (node.has_edges()) return resolve_edges(program_, expr, ~AxisSet{0}, false);

  const Definition& definition = program_.definition_of(node.array());
  const auto [instance, is_new] = instances_.try_emplace({program_.definer[slot(node.array())], node.operands});
  if (is_new) instance->second = substitute(program_.graph, std::get<Map>(definition.operation).values, node.operands);
  return instance->second[slot(node.array()) - slot(definition.results.front())];
}

Expr resolve_edges(Program& program, Expr load, AxisSet axes, bool is_stored) {
  Graph& graph = program.graph;
  const Node& node = graph[load];
  const Shape& shape = program[node.array()].shape;
  const Expr zero = graph.number(node.type, 0);
  std::vector<Expr> position = node.operands;
  EdgeRules rules = node.edges();
  Expr inside = graph.constant(DType::boolean, 1);
  bool may_be_empty = false;
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    const std::optional<Edge> rule = rules.at(axis);
    if (!rule || (axes & axis_bit(axis)) == 0) continue;
    if (graph.as_integer(shape[axis]) == 0) return zero;
    if (rule == Edge::zero) {
      inside = graph.apply(Op::bit_and, {inside, in_range(graph, position[axis], shape[axis])});
      may_be_empty = may_be_empty || !graph.as_integer(shape[axis]);
    }
    position[axis] = resolve_edge(graph, *rule, position[axis], shape[axis]);
    rules.at(axis).reset();
  }
  if (may_be_empty && !is_stored) {
    for (Expr& each : position) each = graph.select(inside, each, graph.integer(0));
  }
  return graph.select(inside, program.load(node.array(), std::move(position), rules), zero);
}

}  // namespace weft::ir
