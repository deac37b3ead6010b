#include "ir/edges.hpp"

#include <algorithm>
#include <array>

namespace weft::ir {
namespace {

std::int64_t modulo(std::int64_t value, std::int64_t period) {
  if (period == 0) return 0;
  const std::int64_t remainder = value % period;
  return remainder < 0 ? remainder + period : remainder;
}

}  // namespace

std::optional<std::int64_t> resolve_edge(Edge edge, std::int64_t position, std::int64_t extent) {
  if (position >= 0 && position < extent) return position;
  if (extent == 0 || edge == Edge::zero) return std::nullopt;
  if (edge == Edge::clamp) return position < 0 ? 0 : extent - 1;
  if (edge == Edge::wrap) return modulo(position, extent);
  const std::int64_t period = 2 * (extent - 1);
  const std::int64_t phase = modulo(position, period);
  return std::min(phase, period - phase);
}

Expr resolve_edge(Graph& graph, Edge edge, Expr position, Expr extent) {
  const Expr last = graph.sub(extent, graph.integer(1));
  if (edge == Edge::wrap) return graph.apply(Op::mod, {position, extent});
  if (edge != Edge::mirror) {
    return graph.apply(Op::maximum, {graph.apply(Op::minimum, {position, last}), graph.integer(0)});
  }
  const Expr period = graph.mul(graph.apply(Op::maximum, {last, graph.integer(0)}), graph.integer(2));
  const Expr phase = graph.apply(Op::mod, {position, period});
  return graph.apply(Op::minimum, {phase, graph.sub(period, phase)});
}

Expr in_range(Graph& graph, Expr position, Expr extent) {
  return graph.apply(Op::lt, {graph.cast(position, DType::uint64), graph.cast(extent, DType::uint64)});
}

}  // namespace weft::ir
