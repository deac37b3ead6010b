#include "backends/gpu/codegen/queue.hpp"

#include <utility>

#include "base/errors.hpp"
#include "base/memory.hpp"

namespace weft::gpu {

void Queue::launch(std::size_t kernel, const ir::Frame& frame) {
  frame_.variables = frame.variables;
  frame_.variables.resize(module_.program.variables.size());
  frame_.arrays = frame.arrays;
  frame_.arrays.resize(module_.program.arrays.size());
  is_large_ = std::ranges::any_of(module_.spaces[kernel], [&](const ir::Shape& shape) {
    double volume = 1;
    for (const ir::Expr extent : shape) volume *= static_cast<double>(std::max<std::int64_t>(evaluate(extent), 1));
    return volume > max_narrow;
  });
  run(module_.scripts[kernel]);
  scratch_.give_back_all();  // Safe before the work ends, since the queue runs in order.
}

void Queue::run(const std::vector<Command>& commands) {
  const auto reserve = [&](const Reserve& command) {
    const DType type = module_.program[command.array].type;
    const std::int64_t count = evaluate(command.count);
    is_large_ = is_large_ || count > max_narrow;
    frame_.arrays[slot(command.array)].data = scratch_.take(element_count(type, std::array{count}) * size_of(type));
  };
  const auto branch = [&](const Branch& command) {
    for (bool may_run = true; may_run && evaluate(command.condition) != 0; may_run = command.repeats) run(command.body);
  };
  for (const Command& each : commands) {
    std::visit(
        ir::Overloaded{[&](const Set& set) { frame_.variables[slot(set.variable)] = ir::to_bits(evaluate(set.value)); },
                       [&](const Point& point) { frame_.arrays[slot(point.alias)] = frame_[point.array]; },
                       [&](const auto& command) { run(command); }, reserve, branch},
        each.action);
  }
}

void Queue::run(const AsWritten& command) {
  const auto& native = std::get<ir::Native>(command.kernel->collective);
  NativeCall call{*command.kernel, native};
  for (const ir::Expr items : native.range) call.range.push_back(evaluate(items));
  if (std::ranges::count(call.range, 0) > 0) return;
  if (native.group_size > 0 && call.range[0] % native.group_size != 0)
    refuse("{}; and its {} work-items do not fill groups of {}", native.reason, call.range[0], native.group_size);
  for (const std::vector<ir::ArrayId>& arrays : {command.kernel->results, native.arrays}) {
    for (const ir::ArrayId array : arrays) {
      const auto& [type, shape] = module_.program[array];
      call.arrays.push_back(frame_[array].data);
      call.bytes.push_back(element_count(type, std::span(frame_[array].extents).first(shape.size())) * size_of(type));
    }
  }
  for (const ir::Expr count : native.counts) {
    if (!std::in_range<std::int32_t>(evaluate(count)))
      refuse("a constant of {} elements is too long for its count to be an int", evaluate(count));
    call.counts.push_back(static_cast<std::int32_t>(evaluate(count)));
  }
  run_as_written(call);
}

void Queue::run(const OfferProduct& command) {
  const auto matrices = [&](std::size_t side) -> Product::Matrices {
    const auto& [array, strides] = command.arrays.at(side);
    return {frame_[array].data, evaluate(strides[0]), evaluate(strides[1]), evaluate(strides[2])};
  };
  const auto& [batch, rows, columns, depth] = command.sizes;
  const bool is_taken = multiply({module_.program[command.arrays[0].array].type, evaluate(batch), evaluate(rows),
                                  evaluate(columns), evaluate(depth), matrices(0), matrices(1), matrices(2)});
  frame_.variables[slot(command.is_taken)] = is_taken ? 1 : 0;
}

void Queue::run(const Dispatch& command) {
  const std::int64_t groups = evaluate(command.groups);
  if (groups <= 0) return;
  if (groups > max_groups)
    fail("an array is too large for this device: it needs {} groups of threads, over {}", groups, max_groups);
  Call call{command.function, module_.schedule.usual_width(), groups};
  for (const ir::ArrayId array : command.arrays) call.arrays.push_back(frame_[array].data);
  for (const ir::Expr word : command.words) call.words.push_back(evaluate(word));
  std::vector<std::int64_t> indices;
  for (const ir::Expr index : command.indices) indices.push_back(evaluate(index));
  if (is_large_ || groups * module_.schedule.threads > 2 * max_narrow ||
      std::ranges::any_of(indices, [](std::int64_t index) { return index > max_narrow || index < -max_narrow; }))
    call.width = Width::wide;
  for (const ir::Expr divisor : command.divisors)
    indices.push_back(call.width == Width::narrow ? multiplier_for(evaluate(divisor)) : 0);
  for (const std::int64_t index : indices)
    call.width == Width::narrow ? call.narrow.push_back(static_cast<std::int32_t>(index)) : call.words.push_back(index);
  dispatch(call);
}

}  // namespace weft::gpu
