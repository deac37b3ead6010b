#include "backends/cpu/run/compiled_kernel.hpp"

#include <map>

#include "compiler/schedule/choose_tiles.hpp"

namespace weft::cpu {
namespace {

std::optional<ir::ArrayId> copied_by(const ir::Program& program, const compiler::Stage& stage) {
  const ir::Graph& graph = program.graph;
  const ir::Node& load = graph[stage.values[0]];
  if (load.op != ir::Op::load || load.has_edges() || program[load.array()].shape != stage.shape) return std::nullopt;
  for (std::size_t axis = 0; axis < stage.shape.size(); ++axis) {
    const ir::Node& position = graph[load.operands[axis]];
    if (graph.as_integer(stage.shape[axis]) != 1 && (position.op != ir::Op::index || position.payload != axis))
      return std::nullopt;
  }
  // A bool of the caller's may be any byte.
  return load.type != DType::boolean ? std::optional(load.array()) : std::nullopt;
}

}  // namespace

CompiledKernel::CompiledKernel(const compiler::Plan& plan, std::size_t number, const compiler::Processor& on)
    : program(plan.program),
      kernel(plan.kernels[number]),
      tiles(plan.schedule.kernels.at(number).tiles),
      processor(on),
      transforms(std::make_unique<fourier::Transforms>(processor.vector_bits)) {
  compiler::ScratchSlots slots(program, kernel);
  slot_element_sizes = std::move(slots.element_sizes);
  std::map<ir::ArrayId, CompiledStage::Source> staged;
  for (const compiler::Stage& stage : kernel.stages) {
    const std::size_t place = stages.size();
    CompiledStage& compiled = stages.emplace_back();
    compiled.long_axes = compiler::long_axes(program.graph, stage.shape);
    compiled.slots = std::move(slots.by_stage[place]);
    for (const compiler::Access& access : stage.accesses) {
      const auto source = staged.find(access.array);
      compiled.sources.push_back(source != staged.end() ? std::optional(source->second) : std::nullopt);
    }
    for (std::size_t k = 0; k < compiled.slots.size(); ++k) staged[stage.results[k]] = {place, k};
  }
  if (stages.size() == 1) copied = copied_by(program, kernel.stages[0]);
}

}  // namespace weft::cpu
