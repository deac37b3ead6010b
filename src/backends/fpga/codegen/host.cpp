#include "backends/fpga/codegen/host.hpp"

#include <algorithm>

#include "base/memory.hpp"
#include "compiler/schedule/choose_schedule.hpp"
#include "runtime/loader.hpp"

namespace weft::fpga {

Arrays::Arrays(const ir::Program& program, ir::Frame frame) : program_(program), frame_(std::move(frame)) {
  frame_.arrays.resize(program.arrays.size());
}

void Arrays::provide(std::span<const ir::ArrayId> arrays) {
  for (const ir::ArrayId array : arrays) {
    ir::StoredArray& stored = frame_.arrays[slot(array)];
    if (stored.data != nullptr) continue;
    const auto& [type, shape] = program_[array];
    stored.extents = ir::evaluate_shape(program_.graph, shape, frame_);
    // An empty array can still be read: see StoredArray.
    const std::span<const std::int64_t> extents = std::span(stored.extents).first(shape.size());
    const std::size_t after = std::ranges::find(extents.rbegin(), extents.rend(), 0) - extents.rbegin();
    stored.data = blocks_.emplace_back(allocate(element_count(type, extents.last(after)) * size_of(type))).get();
  }
}

std::byte* Arrays::element(ir::ArrayId array, const ir::Point& position) const {
  const auto& [type, shape] = program_[array];
  std::int64_t flat = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) flat = flat * frame_[array].extents[axis] + position[axis];
  return frame_[array].data + flat * size_of(type);
}

std::optional<ir::Point> Arrays::box_of(const Core& core) const {
  const ir::Shape& shape = core.stages.back().shape;
  const ir::Point box = ir::evaluate_shape(program_.graph, shape, frame_);
  return std::ranges::count(std::span(box).first(shape.size()), 0) == 0 ? std::optional(box) : std::nullopt;
}

Host::Host(const Design& design, Share share, const DeviceOptions& options)
    : plan_{design.program}, device_(runtime::open_device("cpu", options)) {
  for (const std::vector<Part>& parts : design.parts) {
    for (const Part& part : parts) {
      if (part.core && share == Share::own) continue;
      first_kernel_.emplace(&part, plan_.kernels.size());
      plan_.kernels.insert(plan_.kernels.end(), part.on_host.begin(), part.on_host.end());
    }
  }
  compiler::choose_schedule(plan_, device_->machine().processor.value());
  code_ = device_->compile(plan_);
}

void Host::run(const Part& part, Arrays& arrays) const {
  const std::unique_ptr<runtime::Queue> queue = code_->open_queue();
  for (std::size_t number = first_kernel_.at(&part); const compiler::Kernel& kernel : part.on_host) {
    arrays.provide(kernel.results);
    queue->launch(number++, arrays.frame());
  }
  queue->finish();
}

}  // namespace weft::fpga
