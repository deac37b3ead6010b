#include "autodiff/scalar_loops.hpp"

#include <algorithm>
#include <map>

#include "ir/guard.hpp"
#include "ir/traverse.hpp"

namespace weft::autodiff {
namespace {

class SumFinder {
 public:
  SumFinder(const ir::Graph& graph, const ir::Node& loop) : graph_(graph), loop_(loop) {
    for (const Expr expr : ir::post_order(graph, loop.next())) {
      const ir::Node& node = graph[expr];
      const bool is_own = node.op == Op::carried && node.operands[0] == loop.counter();
      if (is_own || !are_free(node.operands)) carrying_.insert(expr);
    }
  }

  // Whether the slot's next value is its present one plus terms.
  bool is_sum(std::size_t which) const {
    std::vector<Expr> pending{loop_.next()[which]};
    std::unordered_set<Expr> seen;
    while (!pending.empty()) {
      const Expr expr = pending.back();
      pending.pop_back();
      const ir::Node& node = graph_[expr];
      const bool is_total = node.op == Op::carried && node.operands[0] == loop_.counter() && node.payload == which;
      if (is_total || !seen.insert(expr).second) continue;
      const std::vector<Expr> totals = totals_in(node);
      if (totals.empty()) return false;
      pending.insert(pending.end(), totals.begin(), totals.end());
    }
    return true;
  }

 private:
  bool are_free(std::span<const Expr> exprs) const {
    return std::ranges::none_of(exprs, [&](Expr expr) { return carrying_.contains(expr); });
  }

  // The operands through which the total would pass unscaled.
  std::vector<Expr> totals_in(const ir::Node& node) const {
    const std::span<const Expr> operands = node.operands;
    if ((node.op == Op::add || node.op == Op::sub) && are_free(operands.last(1))) return {operands[0]};
    if ((node.op == Op::add || node.op == Op::fma) && are_free(operands.first(operands.size() - 1)))
      return {operands.back()};
    if (node.op == Op::select && are_free(operands.first(1))) return {operands[1], operands[2]};
    if (node.op == Op::result && are_free(graph_[operands[0]].next()))
      return {graph_[operands[0]].initial()[node.payload]};
    return {};
  }

  const ir::Graph& graph_;
  const ir::Node& loop_;
  std::unordered_set<Expr> carrying_;
};

}  // namespace

bool has_only_sums(const ir::Graph& graph, std::span<const Expr> roots, const std::unordered_set<Expr>& active) {
  for (const Expr expr : ir::find_all(graph, roots, Op::loop)) {
    const ir::Node& loop = graph[expr];
    const SumFinder finder(graph, loop);
    const bool is_counted = graph.is_size(graph[loop.counter()].operands[0]);
    for (std::size_t k = 0; k < loop.slots(); ++k) {
      const bool is_active = active.contains(loop.initial()[k]) || active.contains(loop.next()[k]);
      if (is_active && !(is_counted && finder.is_sum(k))) return false;
    }
  }
  return true;
}

Arrays open_loops(Builder& builder, const Shape& shape, const std::vector<Expr>& values) {
  ir::Graph& graph = builder.graph;
  std::map<Expr, Arrays> held;  // What a loop has given, by its node; and what one carries, by its counter.
  std::map<Expr, Expr> indices;
  const auto as_arrays = [&](std::span<const Expr> roots) {
    const auto rule = [&](Expr old, std::span<const Expr>) -> std::optional<Expr> {
      const ir::Node& node = graph[old];
      if (indices.contains(old)) return indices.at(old);
      if ((node.op != Op::result && node.op != Op::carried) || !held.contains(node.operands[0])) return std::nullopt;
      return builder.element(held.at(node.operands[0])[node.payload]).expr();
    };
    Arrays arrays;
    for (const Expr value : replaced(graph, roots, rule)) arrays.push_back(builder.map(shape, builder.term(value)));
    return arrays;
  };
  for (const Expr expr : ir::find_all(graph, values, Op::loop)) {
    const ir::Node& loop = graph[expr];
    if (!loop.loops.empty()) continue;
    const auto body = [&](const Term& index, const Arrays& carried) {
      indices[loop.counter()] = index.expr();
      held[loop.counter()] = carried;
      Iteration next{as_arrays(loop.next())};
      if (!ir::is_while(graph, loop)) return next;
      const int rank = static_cast<int>(shape.size());
      const ArrayId goes_on = rank == 0 ? next.yields[0] : builder.reduce(ir::Reduction::max, next.yields[0], 0, rank);
      next.stop = (builder.element(goes_on) == 0).expr();
      return next;
    };
    held[expr] =
        builder.loop(builder.let(builder.term(graph[loop.counter()].operands[0])), as_arrays(loop.initial()), {}, body);
  }
  return as_arrays(values);
}

}  // namespace weft::autodiff
