#include "runtime/ranges/bounds.hpp"

#include <algorithm>
#include <unordered_map>

#include "ir/traverse.hpp"

namespace weft::runtime {
namespace {

using ir::Op;
using Wide = __int128;

constexpr Wide farthest = Wide{1} << 61;

// Both ends are included.
struct Interval {
  Wide low;
  Wide high;

  bool is_within(const Interval& other) const { return low >= other.low && high <= other.high; }
};

Wide value_of(DType type, ir::Bits bits) {
  return is_signed_integer(type) ? Wide{ir::from_bits<std::int64_t>(bits)} : Wide{bits};
}

// For a float, something that no integer type holds.
Interval all_of_type(DType type) {
  if (is_float(type)) return {-farthest * farthest, farthest * farthest};
  return {value_of(type, ir::lowest(type)), value_of(type, ir::highest(type))};
}

// Of a function that is monotonic in each operand.
template <class Function>
Interval at_corners(const Interval& a, const Interval& b, const Function& function) {
  const auto [low, high] =
      std::minmax({function(a.low, b.low), function(a.low, b.high), function(a.high, b.low), function(a.high, b.high)});
  return {low, high};
}

std::optional<Interval> of_division(Op op, const Interval& a, const Interval& b) {
  if (b.low <= 0) return std::nullopt;
  if (op == Op::div) return at_corners(a, b, [](Wide x, Wide y) { return x / y; });
  if (op == Op::floor_div) return at_corners(a, b, [](Wide x, Wide y) { return x / y - (x % y < 0 ? 1 : 0); });
  if (a.low >= 0 && b.low == b.high && a.low / b.low == a.high / b.low) return Interval{a.low % b.low, a.high % b.low};
  return Interval{op == Op::rem && a.low < 0 ? 1 - b.high : 0, b.high - 1};
}

// As if nothing wrapped. For a select, the operands are its choices.
std::optional<Interval> of_operation(Op op, const Interval& a, const Interval& b) {
  if (op == Op::minimum) return Interval{std::min(a.low, b.low), std::min(a.high, b.high)};
  if (op == Op::maximum) return Interval{std::max(a.low, b.low), std::max(a.high, b.high)};
  if (op == Op::bit_and && b.low >= 0) return Interval{0, b.high};
  if (!a.is_within({-farthest, farthest}) || !b.is_within({-farthest, farthest})) return std::nullopt;
  switch (op) {
    case Op::cast: return b;
    case Op::neg: return Interval{-b.high, -b.low};
    case Op::abs: return Interval{std::max({b.low, -b.high, Wide{0}}), std::max(b.high, -b.low)};
    case Op::add: return Interval{a.low + b.low, a.high + b.high};
    case Op::sub: return Interval{a.low - b.high, a.high - b.low};
    case Op::mul: return at_corners(a, b, [](Wide x, Wide y) { return x * y; });
    case Op::select: return Interval{std::min(a.low, b.low), std::max(a.high, b.high)};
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

}  // namespace

std::optional<Range> bounds_of(const ir::Graph& graph, ir::Expr position, const ir::Frame& frame,
                               const ir::Point& extents) {
  std::unordered_map<ir::Expr, Interval> known;
  const auto find = [&](const ir::Node& node) -> std::optional<Interval> {
    const auto exactly = [&](ir::Bits bits) { return Interval{value_of(node.type, bits), value_of(node.type, bits)}; };
    if (is_float(node.type)) return std::nullopt;
    if (node.op == Op::constant) return exactly(node.payload);
    if (node.op == Op::variable) return exactly(frame.variables[node.payload]);
    if (node.op == Op::index) return Interval{0, extents.at(node.payload) - 1};
    if (node.op == Op::counter) return Interval{0, std::max<Wide>(known.at(node.operands[0]).high - 1, 0)};
    if (!ir::is_arithmetic(node.op)) return std::nullopt;
    return of_operation(node.op, known.at(node.operands[node.op == Op::select ? 1 : 0]),
                        known.at(node.operands.back()));
  };
  for (const ir::Expr expr : ir::post_order(graph, {&position, 1})) {
    const Interval all = all_of_type(graph[expr].type);
    const std::optional<Interval> found = find(graph[expr]);
    known[expr] = found && found->is_within(all) ? *found : all;
  }
  const Interval& result = known.at(position);
  if (!result.is_within({-farthest, farthest})) return std::nullopt;
  return Range{static_cast<std::int64_t>(result.low), static_cast<std::int64_t>(result.high + 1)};
}

}  // namespace weft::runtime
