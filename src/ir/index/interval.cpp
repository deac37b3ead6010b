#include "ir/index/interval.hpp"

#include <algorithm>
#include <unordered_map>

namespace weft::ir {
namespace {

using Wide = __int128;

constexpr Wide farthest = Wide{1} << 61;

// An Interval with room for results that overflow.
struct Bounds {
  Wide low;
  Wide high;

  bool is_within(const Bounds& other) const { return low >= other.low && high <= other.high; }
};

Wide value_of(DType type, Bits bits) {
  return is_signed_integer(type) ? Wide{from_bits<std::int64_t>(bits)} : Wide{bits};
}

// The type's whole range. A float gets one that is wider than any integer type's.
Bounds all_of_type(DType type) {
  if (is_float(type)) return {-farthest * farthest, farthest * farthest};
  return {value_of(type, lowest(type)), value_of(type, highest(type))};
}

// Bounds a function that is monotonic in each operand, by evaluating it at the four corners.
template <class Function>
Bounds at_corners(const Bounds& a, const Bounds& b, const Function& function) {
  const auto [low, high] =
      std::minmax({function(a.low, b.low), function(a.low, b.high), function(a.high, b.low), function(a.high, b.high)});
  return {low, high};
}

std::optional<Bounds> of_division(Op op, const Bounds& a, const Bounds& b) {
  if (b.low <= 0) {
    const Bounds& limit = op == Op::div || op == Op::floor_div ? a : b;
    const Wide most = std::max(-limit.low, limit.high);
    return Bounds{-most, most};
  }
  if (op == Op::div) return at_corners(a, b, [](Wide x, Wide y) { return x / y; });
  if (op == Op::floor_div) return at_corners(a, b, [](Wide x, Wide y) { return x / y - (x % y < 0 ? 1 : 0); });
  if (a.low >= 0 && b.low == b.high && a.low / b.low == a.high / b.low) return Bounds{a.low % b.low, a.high % b.low};
  return Bounds{op == Op::rem && a.low < 0 ? 1 - b.high : 0, b.high - 1};
}

// Bounds the result, ignoring overflow. For a select, `a` and `b` are the two values that it chooses between.
std::optional<Bounds> of_operation(Op op, const Bounds& a, const Bounds& b) {
  if (op == Op::minimum) return Bounds{std::min(a.low, b.low), std::min(a.high, b.high)};
  if (op == Op::maximum) return Bounds{std::max(a.low, b.low), std::max(a.high, b.high)};
  if (op == Op::bit_and && b.low >= 0) return Bounds{0, b.high};
  if (!a.is_within({-farthest, farthest}) || !b.is_within({-farthest, farthest})) return std::nullopt;
  switch (op) {
    case Op::cast: return b;
    case Op::neg: return Bounds{-b.high, -b.low};
    case Op::abs: return Bounds{std::max({b.low, -b.high, Wide{0}}), std::max(b.high, -b.low)};
    case Op::add: return Bounds{a.low + b.low, a.high + b.high};
    case Op::sub: return Bounds{a.low - b.high, a.high - b.low};
    case Op::mul: return at_corners(a, b, [](Wide x, Wide y) { return x * y; });
    case Op::select: return Bounds{std::min(a.low, b.low), std::max(a.high, b.high)};
    case Op::div:
    case Op::floor_div:
    case Op::rem:
    case Op::mod: return of_division(op, a, b);
    case Op::shl:
    case Op::shr:
      if (!b.is_within({0, 31})) return std::nullopt;
      return at_corners(a, b, [&](Wide x, Wide y) { return op == Op::shl ? x << y : x >> y; });
    default: return std::nullopt;
  }
}

class BoundsFinder {
 public:
  BoundsFinder(const Graph& graph, const Frame* frame, const Point* extents)
      : graph_(graph), frame_(frame), extents_(extents) {}

  void assume(Expr value, Interval within) { known_[value] = {within.low, within.high}; }

  std::optional<Interval> operator()(Expr value, int max_depth) {
    const Bounds found = bounds(value, max_depth);
    if (!found.is_within({-farthest, farthest})) return std::nullopt;
    return Interval{static_cast<std::int64_t>(found.low), static_cast<std::int64_t>(found.high)};
  }

 private:
  // A result that may have wrapped can be any value of its type.
  Bounds bounds(Expr expr, int depth) {
    if (const auto known = known_.find(expr); known != known_.end()) return known->second;
    const Bounds all = all_of_type(graph_[expr].type);
    const std::optional<Bounds> found = depth > 0 ? unwrapped(graph_[expr], depth - 1) : std::nullopt;
    return known_[expr] = found && found->is_within(all) ? *found : all;
  }

  std::optional<Bounds> unwrapped(const Node& node, int depth) {
    const auto exactly = [&](Bits bits) { return Bounds{value_of(node.type, bits), value_of(node.type, bits)}; };
    if (is_float(node.type)) return std::nullopt;
    if (node.op == Op::constant) return exactly(node.payload);
    if (node.op == Op::variable && frame_ != nullptr) return exactly(frame_->variables[node.payload]);
    if (node.op == Op::index && extents_ != nullptr) return Bounds{0, extents_->at(node.payload) - 1};
    if (node.op == Op::counter) return Bounds{0, std::max<Wide>(bounds(node.operands[0], depth).high - 1, 0)};
    if (!is_arithmetic(node.op)) return std::nullopt;
    return of_operation(node.op, bounds(node.operands[node.op == Op::select ? 1 : 0], depth),
                        bounds(node.operands.back(), depth));
  }

  const Graph& graph_;
  const Frame* frame_;
  const Point* extents_;
  std::unordered_map<Expr, Bounds> known_;
};

}  // namespace

// The prover calls this often, so the search depth is kept small.
std::optional<Interval> bounds_of(const Graph& graph, Expr value) {
  return BoundsFinder(graph, nullptr, nullptr)(value, 8);
}

std::optional<Interval> bounds_of(const Graph& graph, Expr value, const Frame& frame, const Point& extents) {
  return BoundsFinder(graph, &frame, &extents)(value, 512);
}

std::unordered_map<Expr, Interval> bounds_of_all(const Graph& graph, std::span<const Expr> nodes,
                                                 const std::function<std::optional<Interval>(const Node&)>& assumed) {
  BoundsFinder finder(graph, nullptr, nullptr);
  std::unordered_map<Expr, Interval> all;
  for (const Expr expr : nodes) {
    if (const std::optional<Interval> given = assumed(graph[expr])) finder.assume(expr, *given);
    if (const std::optional<Interval> found = finder(expr, 1)) all.emplace(expr, *found);
  }
  return all;
}

}  // namespace weft::ir
