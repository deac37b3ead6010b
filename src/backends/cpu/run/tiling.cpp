#include "backends/cpu/run/tiling.hpp"

#include <bit>
#include <numeric>
#include <utility>

#include "ir/reduction.hpp"

namespace weft::cpu {
namespace {

// A tile's scratch and its rows of input and output should share the second-level cache; a tile that goes straight into
// a reduction or an update should stay in the first.
constexpr std::int64_t tile_bytes = 384 << 10;
constexpr std::int64_t streamed_bytes_per_element = 8;
constexpr std::int64_t passed_on_tile_elements = 4096;
constexpr std::int64_t totals_in_tile = 2048;
// A map this small is one tile, whatever its shape: to choose another would take a tenth of its time.
constexpr std::int64_t single_tile_elements = 4096;
constexpr std::int64_t max_window_elements = 128 << 10;
// Operations in a tile: enough to hide its set-up, and few enough to balance.
constexpr double tile_work = 1 << 23;
// A tile is at least this many times as long as its halo.
constexpr std::int64_t inner_halo_factor = 8;
constexpr std::int64_t outer_halo_factor = 4;
constexpr std::int64_t min_row_length = 256;
constexpr std::int64_t reduced_rows = 8;
constexpr std::int64_t transposed_rows = 64;

// What the stages ask of a tile, for each of its axes.
struct Demands {
  Point granule;
  Point staged_halo{};  // Computed again by each tile.
  Point read_halo{};    // Only read again.
  ir::AxisSet transposed = 0;
  std::optional<ir::Leaves> leaves;  // Of a reduction whose order matters.

  Demands(const Geometry& geometry, Outflow outflow) {
    granule.fill(1);
    // A tile of one row would do nothing for a reduction down the columns.
    if (const auto* reduce = std::get_if<ir::Reduce>(&geometry.compiled.kernel.collective)) {
      granule[reduce->end_axis - 1] = reduced_rows;
      if (ir::depends_on_order(reduce->kind, geometry.compiled.program[reduce->source].type))
        keep_leaves_whole(geometry, *reduce, outflow);
    }
    for (std::size_t number = 0; number < geometry.stages.size(); ++number) {
      const std::vector<compiler::Halo>& halo = geometry.compiled.kernel.stages[number].halo;
      const CompiledStage& stage = geometry.compiled.stages[number];
      const Layout& layout = stage.signature.layout;
      for (int axis = 0; axis < std::ssize(halo); ++axis) {
        const int tile_axis = halo[axis].tile_axis;
        if (tile_axis == Layout::none) continue;
        const bool is_innermost = stage.long_axes >> (axis + 1) == 0;
        raise(granule[tile_axis], layout.granule(axis, stage.long_axes));
        raise(staged_halo[tile_axis], halo[axis].high - halo[axis].low);
        for (const AccessGeometry& access : geometry.stages[number].accesses)
          note(access, axis, tile_axis, is_innermost);
      }
    }
  }

 private:
  static void raise(std::int64_t& value, std::int64_t floor) { value = std::max(value, floor); }

  void keep_leaves_whole(const Geometry& geometry, const ir::Reduce& reduce, Outflow outflow) {
    leaves = ir::leaves_of(geometry.compiled.program, reduce, geometry.root().extents);
    if (leaves->lanes > 1 || outflow == Outflow::to_totals) raise(granule[leaves->axis], leaves->length);
    for (int axis = leaves->axis + 1; axis < reduce.end_axis; ++axis) granule[axis] = geometry.root().extents[axis];
  }

  void note(const AccessGeometry& access, int stage_axis, int tile_axis, bool is_innermost) {
    for (std::size_t axis = 0; axis < access.access->windows.size(); ++axis) {
      if (access.access->windows[axis].axis != stage_axis) continue;
      raise(read_halo[tile_axis], access.high[axis] - access.low[axis]);
      const bool runs_along_memory = access.long_axes >> axis == 1;
      if (runs_along_memory && !is_innermost && std::popcount(access.long_axes) > 1)
        transposed |= ir::axis_bit(tile_axis);
    }
  }
};

// The totals should stay in the first-level cache.
std::int64_t summed_elements(const Geometry& geometry) {
  const Layout& layout = geometry.compiled.stages.back().signature.layout;
  const std::int64_t length = geometry.root().extents[layout.summed_axis];
  return layout.summed_axis == layout.lane_axis ? std::min(length, ir::row_leaf) * (totals_in_tile / ir::row_lanes)
                                                : std::min(length, ir::column_leaf) * totals_in_tile;
}

std::int64_t target_elements(const Geometry& geometry, Outflow outflow) {
  const CompiledKernel& compiled = geometry.compiled;
  const auto scratch =
      static_cast<std::int64_t>(std::reduce(compiled.slot_element_sizes.begin(), compiled.slot_element_sizes.end()));
  std::int64_t by_memory = tile_bytes / (scratch + streamed_bytes_per_element);
  if (outflow == Outflow::to_cache && compiled.stages.size() == 1) by_memory = passed_on_tile_elements;
  if (outflow == Outflow::to_totals)
    by_memory =
        compiled.stages.size() == 1 ? summed_elements(geometry) : std::min(by_memory, summed_elements(geometry));
  return std::min(by_memory, static_cast<std::int64_t>(tile_work / geometry.work));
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
    const std::int64_t begin = number % counts[axis] * sizes[axis];
    box[axis] = {begin, std::min(begin + sizes[axis], extents[axis])};
    number /= counts[axis];
  }
}

// Each axis starts at the least that the stages demand. Then the tile grows to its target, along memory first.
Tiling choose_tiling(const Geometry& geometry, Outflow outflow) {
  Tiling tiling{geometry.root().rank, geometry.root().extents};
  const std::int64_t target = target_elements(geometry, outflow);
  const bool reduces = std::holds_alternative<ir::Reduce>(geometry.compiled.kernel.collective);
  if (!reduces && geometry.elements <= std::min(target, single_tile_elements)) {
    tiling.sizes = tiling.extents;
    tiling.counts.fill(1);
    return tiling;
  }
  const Demands demands(geometry, outflow);
  const ir::AxisSet tiled = geometry.compiled.stages.back().long_axes;
  const auto is_tiled = [&](std::size_t axis) { return (tiled & ir::axis_bit(axis)) != 0; };
  const auto is_innermost = [&](std::size_t axis) { return tiled >> axis == 1; };

  std::int64_t volume = 1;
  double window_rows = 1;
  for (std::size_t axis = 0; axis < tiling.rank; ++axis) {
    const std::int64_t for_halo =
        demands.staged_halo[axis] * (is_innermost(axis) ? inner_halo_factor : outer_halo_factor);
    const std::int64_t for_transpose = (demands.transposed & ir::axis_bit(axis)) != 0 ? transposed_rows : 1;
    const std::int64_t least = round_up(std::max(for_halo, for_transpose), demands.granule[axis]);
    tiling.sizes[axis] = is_tiled(axis) ? std::min(least, tiling.extents[axis]) : tiling.extents[axis];
    volume *= tiling.sizes[axis];
    if (is_innermost(axis)) continue;
    window_rows *= static_cast<double>(tiling.sizes[axis] + demands.read_halo[axis]);
    tiling.column_major = tiling.column_major || (is_tiled(axis) && demands.read_halo[axis] > 0);
  }
  const auto by_window = static_cast<std::int64_t>(max_window_elements / window_rows);
  const std::int64_t longest_row = demands.transposed != 0 ? transposed_rows : std::max(by_window, min_row_length);

  for (std::size_t axis = tiling.rank; axis-- > 0;) {
    std::int64_t& size = tiling.sizes[axis];
    const std::int64_t extent = tiling.extents[axis];
    volume /= size;
    const std::int64_t room = is_innermost(axis) ? std::min(target / volume, longest_row) : target / volume;
    const std::int64_t pieces = ceil_divide(extent, std::max(size, room));
    size = std::min(round_up(ceil_divide(extent, pieces), demands.granule[axis]), extent);
    // With a power-of-two size, an aligned group of 2^k tiles is a subtree of the reduction's tree.
    if (demands.leaves && std::cmp_equal(axis, demands.leaves->axis) && size < extent)
      size = std::min(static_cast<std::int64_t>(std::bit_ceil(ir::to_bits(size))), extent);
    tiling.counts[axis] = ceil_divide(extent, size);
    volume *= size;
  }
  return tiling;
}

}  // namespace weft::cpu
