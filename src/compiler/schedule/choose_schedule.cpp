#include "compiler/schedule/choose_schedule.hpp"

#include "compiler/cost_model.hpp"
#include "compiler/schedule/choose_layout.hpp"
#include "compiler/schedule/choose_tiles.hpp"
#include "compiler/schedule/find_bands.hpp"

namespace weft::compiler {

void choose_schedule(Plan& plan, const Processor& processor) {
  for (const Kernel& kernel : plan.kernels) {
    KernelSchedule& schedule = plan.schedule.kernels.emplace_back();
    if (kernel.stages.empty() || kernel.is_in_nest) continue;
    for (std::size_t stage = 0; stage < kernel.stages.size(); ++stage)
      schedule.layouts.push_back(choose_layout(plan.program, kernel, stage, processor));
    schedule.tiles = choose_tiles(plan.program, kernel, schedule.layouts, processor);
  }
  find_bands(plan, processor);
  plan.schedule.wavefronts = {cost::wavefront_bytes(processor), cost::cached_bytes(processor)};
}

}  // namespace weft::compiler
