#include "compiler/halo.hpp"

#include <algorithm>

namespace weft::compiler {
namespace {

// The widest halo worth recomputing for each tile.
std::int64_t max_halo(const Machine& machine, ir::AxisSet tiled, int axis) {
  if (machine.has_local_memory()) return least_tile(tiled)[axis];
  const int count = std::popcount(tiled);
  if (axis == innermost(tiled)) return count == 1 ? 4096 : 512;
  return count == 2 ? 48 : 8;
}

bool extend(const ir::Graph& graph, const Machine& machine, Halo& halo, const Window& window, const Stage& reader) {
  constexpr std::int64_t far = std::int64_t{1} << 40;
  if (!window.bounded || window.scale != 1) return false;
  std::int64_t low = graph.as_integer(window.low).value_or(far);
  std::int64_t high = graph.as_integer(window.high).value_or(far);
  const Halo& outer = reader.halo[window.axis];
  if (std::max(std::abs(low), std::abs(high)) >= far || outer.tile_axis == Window::no_axis) return false;
  if (machine.has_local_memory() && (window.edge == Edge::clamp || window.edge == Edge::mirror)) {
    // Clamping moves a read back towards the element, and mirroring as far as the same distance beyond it.
    const std::int64_t beyond = window.edge == Edge::mirror ? std::max(std::abs(low), std::abs(high)) : 0;
    low = std::min(low, -beyond);
    high = std::max(high, beyond);
  }
  if (halo.tile_axis == Window::no_axis) halo = {outer.tile_axis, outer.low + low, outer.high + high};
  halo.low = std::min(halo.low, outer.low + low);
  halo.high = std::max(halo.high, outer.high + high);
  return halo.tile_axis == outer.tile_axis;
}

}  // namespace

std::optional<std::vector<Halo>> halo_of(const ir::Graph& graph, const Machine& machine, const ir::Shape& shape,
                                         const Stage& last, std::span<const Read> reads) {
  std::vector<Halo> halo(shape.size());
  for (const Read& read : reads) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (!is_short(graph, shape[axis]) && !extend(graph, machine, halo[axis], read.windows[axis], *read.reader))
        return std::nullopt;
    }
  }
  const ir::AxisSet tiled = long_axes(graph, last.shape);
  ir::AxisSet followed = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [tile_axis, low, high] = halo[axis];
    if (tile_axis == Window::no_axis) continue;
    const bool is_like_tile = shape[axis] == last.shape[tile_axis] && (followed & ir::axis_bit(tile_axis)) == 0;
    if (high - low > max_halo(machine, tiled, tile_axis) || (machine.has_local_memory() && !is_like_tile))
      return std::nullopt;
    followed |= ir::axis_bit(tile_axis);
  }
  return followed == tiled ? std::optional(halo) : std::nullopt;
}

ir::Point least_tile(ir::AxisSet tiled) {
  const int count = std::popcount(tiled);
  ir::Point tile;
  tile.fill(1);
  for (const std::int64_t size : count == 1   ? std::vector{1024}
                                 : count == 2 ? std::vector{64, 16}
                                              : std::vector{32, 4, 4}) {
    if (tiled == 0) break;
    tile[innermost(tiled)] = size;
    tiled &= ~ir::axis_bit(innermost(tiled));
  }
  return tile;
}

ir::Point box_of(const ir::Graph& graph, const Stage& stage, const ir::Point& tile) {
  ir::Point box;
  box.fill(1);
  for (std::size_t axis = 0; axis < stage.shape.size(); ++axis) {
    const auto [tile_axis, low, high] = stage.halo[axis];
    box[axis] =
        tile_axis == Window::no_axis ? graph.as_integer(stage.shape[axis]).value_or(0) : tile[tile_axis] + high - low;
  }
  return box;
}

std::int64_t volume_of(const ir::Graph& graph, const Stage& stage, const ir::Point& tile) {
  std::int64_t volume = 1;
  for (const std::int64_t extent : box_of(graph, stage, tile)) volume *= extent;
  return volume;
}

std::int64_t local_bytes(const ir::Program& program, const Kernel& kernel, const ir::Point& tile) {
  constexpr std::int64_t alignment = 16;
  std::int64_t bytes = 0;
  for (const Stage& stage : kernel.stages) {
    for (const ir::ArrayId result : stage.results) {
      if (is_staged(kernel, result))
        bytes += volume_of(program.graph, stage, tile) * static_cast<std::int64_t>(size_of(program[result].type)) +
                 alignment;
    }
  }
  return bytes;
}

}  // namespace weft::compiler
