#include "weft/scan.hpp"

#include "frontends/array/node.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/promote.hpp"
#include "frontends/array/shapes.hpp"
#include "ir/reduction.hpp"
#include "weft/elementwise.hpp"
#include "weft/views.hpp"

namespace weft {
namespace {

using ir::Reduction;

Array scan(std::string_view operation, Reduction kind, const Array& x, int axis, const Extent& segment,
           bool backwards) {
  const lazy::Collective scanning{
      [=](auto arrays, auto sizes) { return ir::Scan{kind, arrays[0], axis, sizes[0], backwards}; }};
  const auto make = kind == Reduction::sum ? lazy::make_by_parts : lazy::make;
  return make(operation, {scanning, x.dtype(), x.shape(), {x}, {segment}});
}

Array cumulative(std::string_view operation, Reduction kind, const Array& x, int axis) {
  const auto along = static_cast<int>(lazy::normalise_axis(operation, axis, x.rank()));
  return scan(operation, kind, x, along, maximum(x.extent(along), 1), false);
}

// `result[i] = x[i + offset]` for `count` positions, which may pass the ends of the axis.
Array window_of(std::string_view operation, const Array& x, int axis, const Extent& offset, const Extent& count,
                std::optional<Edge> edge, std::vector<Array> checks = {}) {
  Shape shape = x.shape();
  shape[axis] = count;
  const auto element = [=](lazy::ElementContext& at) {
    std::vector<ir::Expr> position = at.index();
    position[axis] = at.graph().add(position[axis], at.size(0));
    ir::EdgeRules edges;
    edges.at(axis) = edge;
    return at.read_at(0, std::move(position), edges);
  };
  return lazy::make_by_parts(operation,
                             {lazy::Formula{element}, x.dtype(), std::move(shape), {x}, {offset}, std::move(checks)});
}

// As in van Herk's algorithm: with the padded axis cut into segments as long as the window, each window is the end of
// one segment and the start of the next. No element is ever taken out of a total, so sums stay accurate.
Array sliding(std::string_view operation, Reduction kind, const Array& x, const Extent& radius, int axis, Edge edge) {
  const auto along = static_cast<int>(lazy::normalise_axis(operation, axis, x.rank()));
  lazy::ShapeRules rules(operation);
  rules.expect_not_negative({radius});
  const Extent count = x.extent(along);
  const Extent width = 2 * radius + 1;
  const Array padded = window_of(operation, x, along, -radius, count + 2 * radius, edge, rules.checks());
  const Array head = window_of(operation, scan(operation, kind, padded, along, width, true), along, 0, count, {});
  const Array tail =
      window_of(operation, scan(operation, kind, padded, along, width, false), along, 2 * radius, count, {});
  if (kind != Reduction::sum) return lazy::elementwise(operation, ir::operation_of(kind), {head, tail});
  // A window that starts a segment is that segment. The test is in floats because they divide in vectors.
  const Array position = coordinate(x.shape(), along, DType::float64);
  return where(floor(position / width) * width == position, head, head + tail);
}

}  // namespace

Array cumulative_sum(const Operand& x, int axis) {
  return cumulative("cumulative_sum", Reduction::sum, lazy::widened(x), axis);
}
Array cumulative_min(const Operand& x, int axis) { return cumulative("cumulative_min", Reduction::min, x, axis); }
Array cumulative_max(const Operand& x, int axis) { return cumulative("cumulative_max", Reduction::max, x, axis); }

Array sliding_min(const Operand& x, const Extent& radius, int axis, Edge edge) {
  return sliding("sliding_min", Reduction::min, x, radius, axis, edge);
}
Array sliding_max(const Operand& x, const Extent& radius, int axis, Edge edge) {
  return sliding("sliding_max", Reduction::max, x, radius, axis, edge);
}

Array sliding_mean(const Operand& x, const Extent& radius, int axis, Edge edge) {
  return sliding("sliding_mean", Reduction::sum, lazy::as_float(x), radius, axis, edge) / (2 * radius + 1);
}

}  // namespace weft
