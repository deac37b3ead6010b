#include "frontends/opencl_c/positions.hpp"

#include <algorithm>

namespace weft::opencl_c {
namespace {

using ir::Expr;
using ir::Op;

constexpr std::int64_t max_offset = 1 << 24;
constexpr std::int64_t max_size_factor = 64;
constexpr std::int64_t max_wide_factor = 1 << 16;
constexpr int max_visits = 200;

bool is_data(const ir::Node& node) { return node.op == Op::cast || node.op == Op::carried || node.op == Op::result; }

class PositionTest {
 public:
  PositionTest(const Context& context, const PositionLimits& limits)
      : graph_(context.graph), rank_(context.space.size()), limits_(limits) {}

  bool holds(const Polynomial& value) {
    return std::ranges::all_of(value.terms(), [&](const auto& term) { return holds(term.first, term.second); });
  }

 private:
  bool holds(Expr expr) { return --budget_ > 0 && holds(Polynomial(graph_, expr)); }

  bool holds(Polynomial::Factors factors, std::int64_t coefficient) {
    const std::uint64_t magnitude = coefficient < 0 ? -ir::to_bits(coefficient) : coefficient;
    if (factors.empty()) return magnitude <= max_offset;
    if (factors.size() == 1 && is_data(graph_[factors[0]])) return limits_.adds_data && magnitude == 1;
    // a / b * b is no larger than a.
    std::int64_t divisor = 1;
    for (const Expr factor : Polynomial::Factors(factors)) {
      if (graph_[factor].op != Op::div) continue;
      const Expr by = graph_[factor].operands[1];
      if (const auto found = std::ranges::find(factors, by); found != factors.end()) factors.erase(found);
      divisor = std::clamp<std::int64_t>(graph_.as_integer(by).value_or(1), divisor, max_offset);
    }
    ir::AxisSet axes = 0;
    std::int64_t limit = max_size_factor;
    for (const Expr factor : factors) {
      const ir::Node& node = graph_[factor];
      if ((axes & node.axes) != 0 || !is_bounded(node)) return false;
      axes |= node.axes;
      if (node.op == Op::counter) limit = limits_.counter_factor;
    }
    if (axes != 0) limit = limits_.id_factor;
    return factors.size() <= rank_ && std::cmp_less_equal(magnitude, limit * divisor);
  }

  bool is_bounded(const ir::Node& node) {
    switch (node.op) {
      case Op::index:
      case Op::variable:
      case Op::counter: return true;
      case Op::div:
      case Op::rem: return holds(node.operands[0]);
      case Op::minimum:
      case Op::maximum:
      case Op::select: return holds(node.operands.back()) && holds(*(node.operands.end() - 2));
      default: return false;
    }
  }

  const ir::Graph& graph_;
  std::size_t rank_;
  const PositionLimits& limits_;
  int budget_ = max_visits;
};

// A `size_t` has the same bits as an int64, and so the same sums and products.
const ir::Node& through_cast(const ir::Graph& graph, Expr expr) {
  const ir::Node& node = graph[expr];
  return node.op == Op::cast && graph[node.operands[0]].type == DType::uint64 ? graph[node.operands[0]] : node;
}

bool is_sum_or_product(Op op) { return op == Op::add || op == Op::sub || op == Op::mul; }

// Rewrites an int64 expression with each `a % b` as `a - a / b * b`.
Expr without_remainders(ir::Graph& graph, Expr expr, int& budget, bool& has_remainder) {
  const auto wide = [&](Expr part) {
    const bool was_wide = graph[part].op == Op::cast && graph[graph[part].operands[0]].type == DType::int64;
    return was_wide ? graph[part].operands[0] : graph.cast(part, DType::int64);
  };
  const ir::Node& node = through_cast(graph, expr);
  if (--budget < 0 || (!is_sum_or_product(node.op) && node.op != Op::rem)) return expr;
  const Expr a = without_remainders(graph, wide(node.operands[0]), budget, has_remainder);
  const Expr b = without_remainders(graph, wide(node.operands[1]), budget, has_remainder);
  if (node.op != Op::rem) return graph.apply(node.op, {a, b});
  has_remainder = true;
  return graph.sub(a, graph.mul(wide(graph.apply(Op::div, node.operands)), b));
}

}  // namespace

bool is_position(const Context& context, const Polynomial& value, const PositionLimits& limits) {
  return PositionTest(context, limits).holds(value);
}

bool can_stay_wide(const ir::Graph& graph, Expr result) {
  const Polynomial value(graph, result);
  int carried = 0;
  bool is_step = true;
  for (const auto& [factors, coefficient] : value.terms()) {
    const auto is_carried = [&](Expr factor) { return graph[factor].op == Op::carried; };
    const auto is_size = [&](Expr factor) { return graph.is_size(factor); };
    const bool is_small = coefficient <= max_wide_factor && coefficient >= -max_wide_factor;
    if (std::ranges::any_of(factors, is_carried)) {
      carried += factors.size() == 1 && coefficient == 1 ? 1 : 2;
    } else {
      is_step = is_step && is_small && std::ranges::all_of(factors, is_size);
    }
    // Polynomial keeps a product as one factor if it is too large to expand.
    if (factors == Polynomial::Factors{result} && graph[result].op == Op::mul) return false;
  }
  return carried == 0 || (carried == 1 && is_step);
}

Expr with_quotients_joined(ir::Graph& graph, Expr offset) {
  int budget = max_visits;
  bool has_remainder = false;
  const Expr opened = without_remainders(graph, offset, budget, has_remainder);
  if (!has_remainder) return offset;
  const Polynomial joined(graph, opened);
  const auto is_simple = [&](Expr factor) {
    const Op op = through_cast(graph, factor).op;
    return op != Op::div && !is_sum_or_product(op);
  };
  const bool has_cancelled =
      std::ranges::all_of(joined.terms(), [&](const auto& term) { return std::ranges::all_of(term.first, is_simple); });
  return has_cancelled ? joined.as_expr(graph) : offset;
}

}  // namespace weft::opencl_c
