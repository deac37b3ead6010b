#include "backends/cpu/run/compiled_kernel.hpp"

#include <algorithm>
#include <map>

namespace weft::cpu {

CompiledKernel::CompiledKernel(const ir::Program& of, const compiler::Kernel& from, int bits)
    : program(of),
      kernel(from),
      vector_bits(bits),
      stages(from.stages.size()),
      transforms(std::make_unique<fourier::Transforms>(vector_bits)) {
  std::map<ir::ArrayId, std::size_t> last_reader;
  for (std::size_t number = 0; number < stages.size(); ++number) {
    for (const compiler::Access& access : kernel.stages[number].accesses) last_reader[access.array] = number;
  }

  // A slot is free again once its last reader has run.
  std::map<ir::ArrayId, CompiledStage::Source> staged;
  std::vector<std::size_t> busy_until;
  for (std::size_t number = 0; number < stages.size(); ++number) {
    const compiler::Stage& stage = kernel.stages[number];
    CompiledStage& compiled = stages[number];
    compiled.long_axes = compiler::long_axes(program.graph, stage.shape);
    for (const compiler::Access& access : stage.accesses) {
      const auto source = staged.find(access.array);
      compiled.sources.push_back(source != staged.end() ? std::optional(source->second) : std::nullopt);
    }
    if (stage.results == kernel.results) break;
    for (const ir::ArrayId result : stage.results) {
      const std::size_t free =
          std::ranges::find_if(busy_until, [&](std::size_t until) { return until < number; }) - busy_until.begin();
      busy_until.resize(std::max(busy_until.size(), free + 1));
      slot_element_sizes.resize(busy_until.size());
      busy_until[free] = std::max(number, last_reader[result]);
      slot_element_sizes[free] = std::max(slot_element_sizes[free], size_of(program[result].type));
      staged[result] = {number, compiled.slots.size()};
      compiled.slots.push_back(free);
    }
  }
}

}  // namespace weft::cpu
