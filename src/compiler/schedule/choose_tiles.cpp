#include "compiler/schedule/choose_tiles.hpp"

#include <bit>
#include <map>
#include <numeric>

#include "compiler/cost_model.hpp"
#include "ir/index/polynomial.hpp"
#include "ir/reduction.hpp"

namespace weft::compiler {
namespace {

constexpr std::int64_t assumed_window = 16;  // Where only the run knows it.

void raise_to(std::int64_t& value, std::int64_t floor) { value = std::max(value, floor); }

Outflow outflow_of(const Kernel& kernel, const Layout& last) {
  if (last.summed_axis != Layout::none) return Outflow::to_totals;
  const bool is_read_at_once =
      std::holds_alternative<ir::Reduce>(kernel.collective) || kernel.writing == Writing::over_its_reads;
  return is_read_at_once ? Outflow::to_cache : Outflow::to_memory;
}

// Adds what one axis of a stage asks of the tile's axis that it follows.
void add_demands(const ir::Program& program, const Stage& stage, const Layout& layout, int axis, Tiles& tiles) {
  const ir::Graph& graph = program.graph;
  const auto [tile_axis, low, high] = stage.halo[axis];
  const ir::AxisSet axes = long_axes(graph, stage.shape);
  const bool is_row = axis == innermost(axes);
  raise_to(tiles.granule[tile_axis], layout.granule(axis, axes));
  raise_to(tiles.least[tile_axis], (high - low) * (is_row ? cost::inner_halo_factor : cost::outer_halo_factor));
  for (const Access& access : stage.accesses) {
    const ir::AxisSet read = long_axes(graph, program[access.array].shape);
    for (int own = 0; own < std::ssize(access.windows); ++own) {
      const Window& window = access.windows[own];
      if (is_row || !window.bounded || window.axis != axis) continue;
      const ir::Polynomial width = ir::Polynomial(graph, window.high) - ir::Polynomial(graph, window.low);
      raise_to(tiles.rows_read_again[tile_axis], width.as_constant().value_or(assumed_window));
      if (own != innermost(read) || std::popcount(read) == 1) continue;
      raise_to(tiles.least[tile_axis], cost::transposed_rows);
      tiles.is_transposed = true;
    }
  }
}

}  // namespace

Tiles choose_tiles(const ir::Program& program, const Kernel& kernel, std::span<const Layout> layouts,
                   const Processor& processor) {
  Tiles tiles{.outflow = outflow_of(kernel, layouts.back()),
              .totals = cost::totals_in_tile(processor),
              .window_elements = cost::window_elements(processor),
              .streamed_bytes = cost::min_streamed_bytes(processor)};
  tiles.least.fill(1);
  tiles.granule.fill(1);
  if (const auto* reduce = std::get_if<ir::Reduce>(&kernel.collective))
    tiles.granule[reduce->end_axis - 1] = cost::reduced_rows;
  for (std::size_t number = 0; const Stage& stage : kernel.stages) {
    for (int axis = 0; axis < std::ssize(stage.halo); ++axis) {
      if (stage.halo[axis].tile_axis != Window::no_axis) add_demands(program, stage, layouts[number], axis, tiles);
    }
    ++number;
  }
  tiles.column_major = std::ranges::max(tiles.rows_read_again) > 0;

  const std::vector<std::size_t> sizes = ScratchSlots(program, kernel).element_sizes;
  const auto scratch = static_cast<std::int64_t>(std::reduce(sizes.begin(), sizes.end()));
  tiles.elements = cost::tile_bytes(processor) / (scratch + cost::streamed_bytes_per_element);
  if (kernel.stages.size() == 1 && tiles.outflow != Outflow::to_memory) {
    tiles.elements =
        tiles.outflow == Outflow::to_cache ? cost::passed_on_elements(processor) : tiles.totals * ir::column_leaf;
  }
  return tiles;
}

ScratchSlots::ScratchSlots(const ir::Program& program, const Kernel& kernel) : by_stage(kernel.stages.size()) {
  std::map<ir::ArrayId, std::size_t> last_reader;
  for (std::size_t number = 0; number < kernel.stages.size(); ++number) {
    for (const Access& access : kernel.stages[number].accesses) last_reader[access.array] = number;
  }
  std::vector<std::size_t> busy_until;
  for (std::size_t number = 0; number < kernel.stages.size(); ++number) {
    if (kernel.stages[number].results == kernel.results) break;
    for (const ir::ArrayId result : kernel.stages[number].results) {
      const std::size_t free =
          std::ranges::find_if(busy_until, [&](std::size_t until) { return until < number; }) - busy_until.begin();
      busy_until.resize(std::max(busy_until.size(), free + 1));
      element_sizes.resize(busy_until.size());
      busy_until[free] = std::max(number, last_reader[result]);
      element_sizes[free] = std::max(element_sizes[free], size_of(program[result].type));
      by_stage[number].push_back(free);
    }
  }
}

}  // namespace weft::compiler
