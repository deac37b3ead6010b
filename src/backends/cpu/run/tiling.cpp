#include "backends/cpu/run/tiling.hpp"

#include <bit>
#include <utility>

#include "compiler/cost_model.hpp"
#include "ir/reduction.hpp"

namespace weft::cpu {
namespace {

namespace cost = compiler::cost;
using compiler::Outflow;

// The leaves of a reduction whose order matters. The granules grow so that no tile splits one that it should not.
std::optional<ir::Leaves> keep_leaves_whole(const Geometry& geometry, Point& granule) {
  const CompiledKernel& compiled = geometry.compiled;
  const auto* const reduce = std::get_if<ir::Reduce>(&compiled.kernel.collective);
  if (reduce == nullptr || !ir::depends_on_order(reduce->kind, compiled.program[reduce->source].type))
    return std::nullopt;
  const ir::Leaves leaves = ir::leaves_of(compiled.program, *reduce, geometry.root().extents);
  if (leaves.lanes > 1 || compiled.tiles.outflow == Outflow::to_totals)
    granule[leaves.axis] = std::max(granule[leaves.axis], leaves.length);
  for (int axis = leaves.axis + 1; axis < reduce->end_axis; ++axis) granule[axis] = geometry.root().extents[axis];
  return leaves;
}

std::int64_t target_elements(const Geometry& geometry) {
  const compiler::Tiles& tiles = geometry.compiled.tiles;
  const std::int64_t most = std::min(tiles.elements, static_cast<std::int64_t>(cost::tile_work / geometry.work));
  if (tiles.outflow != Outflow::to_totals) return most;
  const Layout& layout = geometry.compiled.stages.back().signature.layout;
  const std::int64_t length = geometry.root().extents[layout.summed_axis];
  return std::min(most, layout.summed_axis == layout.lane_axis
                            ? std::min(length, ir::row_leaf) * (tiles.totals / ir::row_lanes)
                            : std::min(length, ir::column_leaf) * tiles.totals);
}

}  // namespace

std::int64_t Tiling::count(ir::AxisSet axes) const {
  std::int64_t total = 1;
  for (std::size_t axis = 0; axis < rank; ++axis) total *= (axes & ir::axis_bit(axis)) != 0 ? counts[axis] : 1;
  return total;
}

void Tiling::place(std::int64_t number, Box& box, ir::AxisSet axes) const {
  for (std::size_t k = 0; k < rank; ++k) {
    const std::size_t axis = column_major ? k : rank - 1 - k;
    if ((axes & ir::axis_bit(axis)) == 0) continue;
    const std::int64_t begin = domain[axis].begin + number % counts[axis] * sizes[axis];
    box[axis] = {begin, std::min(begin + sizes[axis], domain[axis].end)};
    number /= counts[axis];
  }
}

Tiling fit_tiles(const Geometry& geometry) {
  const compiler::Tiles& tiles = geometry.compiled.tiles;
  Tiling tiling{geometry.root().rank, geometry.domain()};
  for (std::size_t axis = 0; axis < tiling.rank; ++axis) tiling.sizes[axis] = tiling.domain[axis].length();
  tiling.counts.fill(1);
  const std::int64_t target = target_elements(geometry);
  const bool reduces = std::holds_alternative<ir::Reduce>(geometry.compiled.kernel.collective);
  if (!reduces && geometry.elements <= std::min(target, cost::single_tile_elements)) return tiling;

  tiling.column_major = tiles.column_major;
  Point granule = tiles.granule;
  const std::optional<ir::Leaves> leaves = keep_leaves_whole(geometry, granule);
  const ir::AxisSet tiled = geometry.compiled.stages.back().long_axes;
  const auto is_row = [&](std::size_t axis) { return tiled >> axis == 1; };
  std::int64_t volume = 1;
  double window_rows = 1;
  for (std::size_t axis = 0; axis < tiling.rank; ++axis) {
    std::int64_t& size = tiling.sizes[axis];
    if ((tiled & ir::axis_bit(axis)) != 0) size = std::min(size, round_up(tiles.least[axis], granule[axis]));
    volume *= size;
    if (!is_row(axis)) window_rows *= static_cast<double>(size + tiles.rows_read_again[axis]);
  }
  const auto by_window = static_cast<std::int64_t>(static_cast<double>(tiles.window_elements) / window_rows);
  const std::int64_t longest_row =
      tiles.is_transposed ? cost::transposed_rows : std::max(by_window, cost::min_row_length);

  for (std::size_t axis = tiling.rank; axis-- > 0;) {
    std::int64_t& size = tiling.sizes[axis];
    const std::int64_t extent = tiling.domain[axis].length();
    volume /= size;
    const std::int64_t room = is_row(axis) ? std::min(target / volume, longest_row) : target / volume;
    const std::int64_t pieces = ceil_divide(extent, std::max(size, room));
    size = std::min(round_up(ceil_divide(extent, pieces), granule[axis]), extent);
    // With a power-of-two size, an aligned group of 2^k tiles is a subtree of the reduction's tree.
    if (leaves && std::cmp_equal(axis, leaves->axis) && size < extent)
      size = std::min(static_cast<std::int64_t>(std::bit_ceil(ir::to_bits(size))), extent);
    tiling.counts[axis] = ceil_divide(extent, size);
    volume *= size;
  }
  return tiling;
}

}  // namespace weft::cpu
