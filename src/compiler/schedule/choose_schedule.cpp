#include "compiler/schedule/choose_schedule.hpp"

#include "compiler/cost_model.hpp"
#include "compiler/schedule/choose_layout.hpp"
#include "compiler/schedule/choose_tiles.hpp"
#include "compiler/schedule/find_bands.hpp"

namespace weft::compiler {

namespace {

// A block that moves back to fit computes some elements again, from what it has written.
std::vector<ir::ArrayId> find_overwritable(ir::Program& program, const Kernel& kernel, const Layout& layout) {
  if (kernel.collective.index() != 0 || kernel.stages.size() != 1 || kernel.results.size() != 1 || layout.rows > 1 ||
      layout.tail_rows > 1 || layout.repeats_lanes || layout.speculated_iterations > 0)
    return {};
  const Stage& stage = kernel.stages[0];
  std::vector<ir::ArrayId> arrays;
  for (const Access& access : stage.accesses) {
    const auto& [type, shape] = program[access.array];
    if (type == program[kernel.results[0]].type && shape == stage.shape &&
        access.loads == std::vector{program.load(access.array, program.identity(shape))} &&
        std::ranges::count(stage.accesses, access.array, &Access::array) == 1)
      arrays.push_back(access.array);
  }
  return arrays;
}

}  // namespace

void choose_schedule(Plan& plan, const Processor& processor) {
  for (const Kernel& kernel : plan.kernels) {
    KernelSchedule& schedule = plan.schedule.kernels.emplace_back();
    if (kernel.stages.empty() || kernel.is_in_nest) continue;
    for (std::size_t stage = 0; stage < kernel.stages.size(); ++stage)
      schedule.layouts.push_back(choose_layout(plan.program, kernel, stage, processor));
    schedule.tiles = choose_tiles(plan.program, kernel, schedule.layouts, processor);
    schedule.overwritable = find_overwritable(plan.program, kernel, schedule.layouts.back());
  }
  find_bands(plan, processor);
  plan.schedule.wavefronts = choose_wavefronts(processor);
}

Wavefronts choose_wavefronts(const Processor& processor) {
  return {cost::wavefront_bytes(processor), cost::cached_bytes(processor)};
}

}  // namespace weft::compiler
