#include "backends/gpu/codegen/queue.hpp"

#include "base/errors.hpp"
#include "base/memory.hpp"

namespace weft::gpu {

void Queue::launch(std::size_t kernel, const ir::Frame& frame) {
  frame_.variables = frame.variables;
  frame_.variables.resize(module_.program.variables.size());
  frame_.arrays = frame.arrays;
  frame_.arrays.resize(module_.program.arrays.size());
  run(module_.scripts[kernel]);
  scratch_.give_back_all();  // Safe before the work ends, since the queue runs in order.
}

void Queue::run(const std::vector<Command>& commands) {
  const auto reserve = [&](const Reserve& command) {
    const DType type = module_.program[command.array].type;
    frame_.arrays[slot(command.array)].data =
        scratch_.take(element_count(type, std::array{evaluate(command.count)}) * size_of(type));
  };
  const auto branch = [&](const Branch& command) {
    for (bool may_run = true; may_run && evaluate(command.condition) != 0; may_run = command.repeats) run(command.body);
  };
  for (const Command& each : commands) {
    std::visit(
        ir::Overloaded{[&](const Set& set) { frame_.variables[slot(set.variable)] = ir::to_bits(evaluate(set.value)); },
                       [&](const Point& point) { frame_.arrays[slot(point.alias)] = frame_[point.array]; },
                       [&](const Dispatch& command) { run(command); },
                       [&](const AsWritten& command) { run_as_written(*command.kernel, frame_); }, reserve, branch},
        each.action);
  }
}

void Queue::run_as_written(const compiler::Kernel& /*kernel*/, const ir::Frame& /*frame*/) {
  bug("this device is given OpenCL C");
}

void Queue::run(const Dispatch& command) {
  const std::int64_t groups = evaluate(command.groups);
  if (groups <= 0) return;
  if (groups > max_groups)
    fail("an array is too large for this device: it needs {} groups of threads, over {}", groups, max_groups);
  std::vector<std::byte*> arrays;
  std::vector<std::int64_t> numbers;
  for (const ir::ArrayId array : command.arrays) arrays.push_back(frame_[array].data);
  for (const ir::Expr number : command.numbers) numbers.push_back(evaluate(number));
  dispatch(command.function, groups, arrays, numbers);
}

}  // namespace weft::gpu
