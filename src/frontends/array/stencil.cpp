#include "weft/stencil.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "frontends/array/checks.hpp"
#include "frontends/array/node.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/promote.hpp"
#include "frontends/array/shapes.hpp"
#include "weft/elementwise.hpp"

namespace weft {
namespace {

using ir::Expr;

// Offsets stay far from the ends of int64, so that arithmetic on positions cannot overflow.
constexpr std::int64_t max_reach = std::int64_t{1} << 60;
constexpr std::int64_t max_dilation = std::int64_t{1} << 31;

struct Window {
  std::size_t first_axis;
  Edge edge;
  std::int64_t step;
  std::optional<std::int64_t> centre;
  std::vector<std::optional<std::int64_t>> known_counts;  // A filter's length is compiled in wherever it is known.
  DType type;

  // One loop for each axis of the weights, all adding to one total.
  Expr operator()(lazy::ElementContext& at) const {
    ir::Graph& graph = at.graph();
    std::vector<Expr> position = at.index();
    std::vector<Expr> counters;
    std::vector<Expr> totals{graph.number(type, 0)};
    ir::EdgeRules edges;
    for (std::size_t k = 0; k < known_counts.size(); ++k) {
      const std::optional<std::int64_t> known = known_counts[k];
      const Expr count = known ? graph.integer(*known) : at.size(k);
      const Expr middle = centre ? graph.integer(*centre) : graph.apply(ir::Op::div, {count, graph.integer(2)});
      counters.push_back(graph.counter(count));
      totals.push_back(graph.carried(counters.back(), 0, type));
      Expr& moved = position[first_axis + k];
      moved = graph.add(moved, graph.mul(graph.sub(counters.back(), middle), graph.integer(step)));
      edges.at(first_axis + k) = edge;
    }
    const Expr weight = at.read(1, counters);
    const Expr value = graph.cast(at.read_at(0, position, edges), type);
    Expr total = is_float(type) ? graph.apply(ir::Op::fma, {weight, value, totals.back()})
                                : graph.add(graph.mul(weight, value), totals.back());
    for (std::size_t k = counters.size(); k-- > 0;) total = graph.loop(counters[k], {&totals[k], 1}, {&total, 1})[0];
    return total;
  }
};

Array weighted_sum(std::string_view operation, const Array& x, const Array& weights, const Taps& taps, int direction) {
  const std::size_t first = lazy::normalise_axis(operation, taps.axis, x.rank());
  if (weights.rank() == 0 || first + weights.shape().size() > x.shape().size()) {
    refuse("{}: weights of shape {} do not fit {} from axis {} on", operation, lazy::describe(weights.shape()),
           lazy::describe(x.shape()), first);
  }
  if (taps.dilation < 1 || taps.dilation > max_dilation) {
    refuse("{}: the dilation must be from 1 to {}, not {}", operation, max_dilation, taps.dilation);
  }
  if (const auto centre = taps.centre.value_or(0);
      centre < -max_reach / max_dilation || centre > max_reach / max_dilation) {
    refuse("{}: the centre {} is too far from the weights", operation, centre);
  }
  const DType common = lazy::common_type(std::array{x, weights});
  Window window{first,       taps.edge, direction * taps.dilation,
                taps.centre, {},        common == DType::boolean ? DType::int64 : common};
  for (const Extent& count : weights.shape()) window.known_counts.push_back(count.known());
  // x is converted as it is read, so that a narrow image never exists in the wide type.
  return lazy::make(
      operation,
      {lazy::Formula{window}, window.type, x.shape(), {x, lazy::convert(weights, window.type)}, weights.shape()});
}

}  // namespace

Array shift(const Operand& x, const Extent& offset, int axis, Edge edge) {
  const std::size_t along = lazy::normalise_axis("shift", axis, x.rank());
  const std::optional<std::int64_t> known = offset.known();
  if (known == 0) return x;
  if (known && (*known < -max_reach || *known > max_reach)) refuse("shift: the offset {} is more than 2^60", *known);
  const auto element = [=](lazy::ElementContext& at) {
    std::vector<Expr> position = at.index();
    position[along] = at.graph().sub(position[along], known ? at.graph().integer(*known) : at.size(0));
    ir::EdgeRules edges;
    edges.at(along) = edge;
    return at.read_at(0, std::move(position), edges);
  };
  std::vector<Extent> sizes;
  if (!known) sizes.push_back(maximum(minimum(offset, max_reach), -max_reach));
  // Clamping the offset changes the result only under wrap and mirror, so only those need the check.
  std::vector<Array> checks;
  if (!known && (edge == Edge::wrap || edge == Edge::mirror))
    checks.push_back(
        lazy::assertion(Array(sizes[0]) == Array(offset), "shift: the offset {} is more than 2^60", {offset}));
  return lazy::make_by_parts("shift",
                             {lazy::Formula{element}, x.dtype(), x.shape(), {x}, std::move(sizes), std::move(checks)});
}

Array correlate(const Operand& x, const Array& weights, const Taps& taps) {
  return lazy::bilinear(x, weights,
                        [&](const Array& a, const Array& b) { return weighted_sum("correlate", a, b, taps, 1); });
}
Array convolve(const Operand& x, const Array& weights, const Taps& taps) {
  return lazy::bilinear(x, weights,
                        [&](const Array& a, const Array& b) { return weighted_sum("convolve", a, b, taps, -1); });
}

}  // namespace weft
