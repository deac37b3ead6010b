#include "compiler/schedule/print.hpp"

#include <fmt/format.h>

#include "ir/print.hpp"

namespace weft::compiler {
namespace {

std::string print_layout(const Layout& layout, const ir::Graph& graph, const ir::Shape& shape) {
  if (layout.lane_axis == Layout::none) return "one element";
  std::string text = fmt::format("{} x {} lanes along i{}", layout.vectors, layout.lanes, layout.lane_axis);
  if (layout.rows > 1) text += fmt::format(", by {} rows along i{}", layout.rows, layout.row_axis);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if ((layout.unrolled & ir::axis_bit(axis)) != 0 && graph.as_integer(shape[axis]) != 1)
      text += fmt::format(", i{} unrolled", axis);
  }
  if (layout.merge_from < layout.lane_axis) text += fmt::format(", merged from i{} if dense", layout.merge_from);
  if (layout.summed_axis != Layout::none) text += fmt::format(", summed along i{}", layout.summed_axis);
  if (layout.prefetch_bytes > 0) text += fmt::format(", prefetching {} bytes ahead", layout.prefetch_bytes);
  if (layout.speculated_iterations > 0)
    text += fmt::format(", speculating for {} iterations", layout.speculated_iterations);
  return text;
}

std::string print_tiles(const Tiles& tiles, std::size_t rank) {
  std::vector<std::int64_t> least(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) least[axis] = std::max(tiles.least[axis], tiles.granule[axis]);
  return fmt::format("tiles of up to {} elements, and at least [{}]{}", tiles.elements, fmt::join(least, ", "),
                     tiles.column_major ? ", down the columns" : "");
}

void print_steps_of(const Plan& plan, const std::vector<Step>& steps, std::string& text) {
  const ir::Program& program = plan.program;
  for (const Step& step : steps) {
    for (const Block& block : blocks_of(step)) print_steps_of(plan, block.steps, text);
    const auto* const launch = std::get_if<Launch>(&step.action);
    if (launch == nullptr) continue;
    const Kernel& kernel = plan.kernels[launch->kernel];
    const auto& [layouts, tiles, band, overwritable] = plan.schedule.kernels[launch->kernel];
    if (layouts.empty()) continue;
    if (band) {
      text += fmt::format(
          "  the next {} run together, in bands of {} bytes along {}{}\n", band->kernels, band->bytes,
          ir::print_shape(program, band->rows),
          band->contracted.empty() ? "" : ", which alone hold " + ir::list_arrays(program, band->contracted));
    }
    text += fmt::format("  {} in {}\n", ir::list_arrays(program, kernel.results),
                        print_tiles(tiles, kernel.stages.back().shape.size()));
    for (std::size_t number = 0; const Stage& stage : kernel.stages) {
      text += fmt::format("    computes {} in {}\n", ir::list_arrays(program, stage.results),
                          print_layout(layouts[number++], program.graph, stage.shape));
    }
  }
}

}  // namespace

std::string print_schedule(const Plan& plan) {
  std::string text;
  if (!plan.schedule.kernels.empty()) print_steps_of(plan, plan.steps, text);
  if (text.empty()) return text;
  const auto [step_bytes, cached_bytes] = plan.schedule.wavefronts;
  return fmt::format("schedule, with wavefronts of {} bytes over more than {}\n{}", step_bytes, cached_bytes, text);
}

}  // namespace weft::compiler
