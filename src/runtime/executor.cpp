#include "runtime/executor.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/errors.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"
#include "compile/lifetimes.hpp"
#include "compile/planner.hpp"
#include "runtime/borrowed.hpp"
#include "runtime/loader.hpp"
#include "runtime/memory_pool.hpp"

namespace weft::runtime {

// All that a run needs and the next can use again.
struct Executor::Workspace {
  explicit Workspace(const Code& code) : queue(code.open_queue()), memory(*queue) {
    if (!queue->uses_host_memory()) frame.fetch = std::bind_front(&Queue::download, queue.get());
  }

  std::unique_ptr<Queue> queue;
  MemoryPool memory;
  ir::Frame frame;
  Ports ports;
  std::vector<ir::Bits> registers;
};

class Executor::Run {
 public:
  Run(const Executor& executor, Workspace& workspace)
      : executor_(executor), program_(executor.plan_.program), steps_(executor.plan_.steps), space_(workspace) {}

  Results operator()(std::span<const Argument> arguments) {
    executor_.binder_.bind(arguments, space_.frame, space_.ports);
    for (const ir::ArrayId array : executor_.binder_.given()) place_given(array);
    results_.outputs.reserve(program_.outputs.size());
    for (const ir::Output& output : program_.outputs) results_.outputs.emplace_back(output.name, Buffer());

    for (; step_ < steps_.size(); ++step_) {
      const compiler::Step& step = steps_[step_];  // Performing it may jump.
      if (!uploads_.empty()) upload(step.reads);
      std::visit([&](const auto& action) { perform(action); }, step.action);
      for (const ir::ArrayId array : step.last_uses) space_.memory.give_back(space_.frame[array].data);
    }
    deliver();
    space_.queue->finish();
    space_.memory.give_back_all();
    return std::move(results_);
  }

 private:
  struct Loop {
    std::size_t start;
    std::int64_t iterations_left;
  };

  void perform(const compiler::Launch& launch) {
    for (const ir::ArrayId result : executor_.plan_.kernels[launch.kernel].results) provide_memory(result);
    if (const auto borrowed = executor_.borrowed_.find(launch.kernel); borrowed != executor_.borrowed_.end())
      return borrowed->second->launch(space_.frame);
    space_.queue->launch(launch.kernel, space_.frame);
  }

  void perform(const ir::Definition& definition) {
    const std::span<const ir::Bits> values = executor_.host_code_.at(step_).run(space_.frame, {}, space_.registers);
    std::visit(ir::Overloaded{[&](const ir::Let& let) { perform(let, values); },
                              [&](const ir::Check& check) { perform(check, values); },
                              [&](const ir::Carry& carry) { start_carrying(carry.initial, definition.results[0]); },
                              [&](const ir::Append& append) { perform(append); },
                              [&](const ir::Repeat&) { start_loop(ir::from_bits<std::int64_t>(values[0])); },
                              [&](const ir::Again& again) { end_iteration(again, values[0] != 0); },
                              [](const auto&) { bug("the host is asked to compute an array"); }},
               definition.operation);
  }

  void start_carrying(ir::ArrayId initial, ir::ArrayId carried) {
    const std::size_t bytes = provide_memory(carried);
    space_.queue->copy(space_.frame[carried].data, 0, space_.frame[initial].data, bytes);
  }

  void perform(const ir::Append& append) {
    ir::StoredArray& onto = space_.frame.arrays[slot(append.onto)];
    const ir::StoredArray& rows = space_.frame[append.rows];
    const std::size_t used = bytes_in(append.onto);
    onto.data = space_.memory.grow(onto.data, used, used + bytes_in(append.rows));
    space_.queue->copy(onto.data, used, rows.data, bytes_in(append.rows));
    onto.extents[0] += rows.extents[0];
    space_.frame.variables[program_.graph[program_[append.onto].shape[0]].payload] = ir::to_bits(onto.extents[0]);
  }

  void start_loop(std::int64_t count) {
    if (count > 0) return loops_.push_back({step_, count});
    for (int depth = 1; depth > 0;) depth += compiler::loop_depth_change(steps_[++step_]);
  }

  void end_iteration(const ir::Again& again, bool stops) {
    for (std::size_t k = 0; k < again.carried.size(); ++k) {
      space_.memory.give_back(
          std::exchange(space_.frame.arrays[slot(again.carried[k])].data, space_.frame[again.next[k]].data));
    }
    if (--loops_.back().iterations_left == 0 || stops) return loops_.pop_back();
    step_ = loops_.back().start;
  }

  void perform(const ir::Let& let, std::span<const ir::Bits> values) {
    space_.frame.variables[slot(let.variable)] = values[0];
  }

  void perform(const ir::Check& check, std::span<const ir::Bits> values) {
    if (values[0] != 0) return;
    std::string message = check.message;
    std::size_t at = 0;
    for (std::size_t k = 0; k < check.details.size() && (at = message.find("{}", at)) != std::string::npos; ++k) {
      message.replace(at, 2, ir::format_scalar(program_.graph[check.details[k]].type, values[k + 1]));
    }
    if (check.severity == ir::Severity::refusal) throw InputError(message);
    if (check.severity == ir::Severity::failure) throw RunError(message);
    if (std::ranges::count(results_.warnings, message) == 0) results_.warnings.push_back(std::move(message));
  }

  std::span<const std::int64_t> extents_of(ir::ArrayId array) const {
    return std::span(space_.frame[array].extents).first(program_[array].shape.size());
  }

  std::size_t bytes_in(ir::ArrayId array) const {
    return element_count(program_[array].type, extents_of(array)) * size_of(program_[array].type);
  }

  // An empty array gets room for the axes after its last empty one (see StoredArray).
  std::byte* take_memory(ir::ArrayId array) {
    const std::span<const std::int64_t> extents = extents_of(array);
    const std::size_t after = std::find(extents.rbegin(), extents.rend(), 0) - extents.rbegin();
    return space_.memory.take(element_count(program_[array].type, extents.last(after)) * size_of(program_[array].type));
  }

  // The device's copy is made just before the first step that reads it, while the steps before that are running.
  void place_given(ir::ArrayId array) {
    const std::size_t bytes = bytes_in(array);
    if (bytes > 0 && space_.queue->uses_host_memory()) return;
    const std::byte* const given = std::exchange(space_.frame.arrays[slot(array)].data, take_memory(array));
    if (bytes > 0) uploads_.emplace(array, given);
  }

  void upload(std::span<const ir::ArrayId> arrays) {
    for (const ir::ArrayId array : arrays) {
      if (const auto pending = uploads_.extract(array))
        space_.queue->upload(space_.frame[array].data, pending.mapped(), bytes_in(array));
    }
  }

  // Returns its size in bytes.
  std::size_t provide_memory(ir::ArrayId array) {
    const auto& [type, shape] = program_[array];
    ir::StoredArray& target = space_.frame.arrays[slot(array)];
    target.extents = ir::evaluate_shape(program_.graph, shape, space_.frame);
    const std::size_t bytes = bytes_in(array);
    const auto output = std::ranges::find(program_.outputs, array, &ir::Output::array);
    if (output != program_.outputs.end()) {
      const std::size_t port = output - program_.outputs.begin();
      Buffer& buffer = results_.outputs[port].second;
      buffer = output->is_complex ? output_buffer(port, complex_of(type), extents_of(array).first(shape.size() - 1))
                                  : output_buffer(port, type, extents_of(array));
      target.data = buffer.mutable_data();
      if (bytes > 0 && space_.queue->uses_host_memory()) return bytes;
    }
    target.data = take_memory(array);
    return bytes;
  }

  Buffer output_buffer(std::size_t port, DType type, std::span<const std::int64_t> extents) const {
    if (const Buffer* given = space_.ports.outputs[port]) {
      if (!std::ranges::equal(given->extents(), extents)) {
        refuse("the output '{}' has the shape {}, but its memory has {}", program_.outputs[port].name,
               format_extents(extents), format_extents(given->extents()));
      }
      given->mutable_data();  // It throws for constant memory.
      if (std::ranges::none_of(space_.ports.inputs, [&](const Buffer* input) { return overlap(*input, *given); }))
        return *given;
    }
    return {type, {extents.begin(), extents.end()}};
  }

  // An output was computed elsewhere if it overlaps an input, or if the device has memory of its own.
  void deliver() {
    for (std::size_t port = 0; port < results_.outputs.size(); ++port) {
      Buffer& result = results_.outputs[port].second;
      const Buffer& wanted = space_.ports.outputs[port] != nullptr ? *space_.ports.outputs[port] : result;
      const std::byte* const computed = space_.frame[program_.outputs[port].array].data;
      if (wanted.size() > 0 && computed != wanted.data())
        space_.queue->download(wanted.mutable_data(), computed, 0, wanted.byte_size());
      if (wanted.data() != result.data()) result = wanted;
    }
  }

  const Executor& executor_;
  const ir::Program& program_;
  const std::vector<compiler::Step>& steps_;
  Workspace& space_;
  std::size_t step_ = 0;
  std::vector<Loop> loops_;
  std::map<ir::ArrayId, const std::byte*> uploads_;  // Those still to be made.
  Results results_;
};

Executor::Executor(const ir::Program& program, std::shared_ptr<Device> device, bool may_borrow)
    : device_(std::move(device)), plan_(compiler::make_plan(program, device_->machine())), binder_(plan_.program) {
  if (!device_->runs_opencl_c()) borrow_for_natives(may_borrow);
  code_ = device_->compile(plan_);
  for (std::size_t step = 0; step < plan_.steps.size(); ++step) {
    if (const auto* on_host = std::get_if<ir::Definition>(&plan_.steps[step].action)) {
      host_code_.try_emplace(step, plan_.program.graph, ir::expressions_of(on_host->operation));
    }
  }
}

void Executor::borrow_for_natives(bool may_borrow) {
  std::shared_ptr<Device> opencl;
  for (std::size_t kernel = 0; kernel < plan_.kernels.size(); ++kernel) {
    const auto* native = std::get_if<ir::Native>(&plan_.kernels[kernel].collective);
    if (native == nullptr) continue;
    if (!may_borrow) refuse("{}, so it runs only as written, on OpenCL; name that device, or none", native->reason);
    try {
      if (!opencl) opencl = open_device("opencl", {});
    } catch (const Error& error) {
      refuse("{}, so it runs only as written, on OpenCL; but {}", native->reason, error.what());
    }
    borrowed_.emplace(kernel, std::make_unique<Borrowed>(plan_.program, plan_.kernels[kernel], opencl));
  }
}

Executor::~Executor() = default;

Results Executor::run(std::span<const Argument> arguments) const {
  std::unique_ptr<Workspace> workspace;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    workspace = std::move(idle_.back());
    idle_.pop_back();
  }
  try {
    if (!workspace) workspace = std::make_unique<Workspace>(*code_);
    Results results = Run(*this, *workspace)(arguments);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(workspace));
    return results;
  } catch (const std::bad_alloc&) {
    fail("out of memory while running the program");
  }
}

}  // namespace weft::runtime
