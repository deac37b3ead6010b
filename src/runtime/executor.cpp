#include "runtime/executor.hpp"

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"
#include "compile/lifetimes.hpp"
#include "compile/planner.hpp"
#include "runtime/memory_pool.hpp"

namespace weft::runtime {

// All that a run needs and the next can use again.
struct Executor::Workspace {
  ir::Frame frame;
  Ports ports;
  MemoryPool memory;
  std::vector<ir::Bits> registers;
};

class Executor::Run {
 public:
  Run(const Executor& executor, Workspace& workspace)
      : executor_(executor), program_(executor.plan_.program), steps_(executor.plan_.steps), space_(workspace) {}

  Results operator()(std::span<const Argument> arguments) {
    executor_.binder_.bind(arguments, space_.frame, space_.ports);
    results_.outputs.reserve(program_.outputs.size());
    for (const ir::Output& output : program_.outputs) results_.outputs.emplace_back(output.name, Buffer());

    for (; step_ < steps_.size(); ++step_) {
      const compiler::Step& step = steps_[step_];  // Performing it may jump.
      std::visit([&](const auto& action) { perform(action); }, step.action);
      for (const ir::ArrayId array : step.last_uses) space_.memory.give_back(space_.frame[array].data);
    }
    space_.memory.give_back_all();
    copy_back();
    return std::move(results_);
  }

 private:
  struct Loop {
    std::size_t start;
    std::int64_t iterations_left;
  };

  void perform(const compiler::Launch& launch) {
    for (const ir::ArrayId result : executor_.plan_.kernels[launch.kernel].results) provide_memory(result);
    executor_.code_->launch(launch.kernel, space_.frame);
  }

  void perform(const ir::Definition& definition) {
    const std::span<const ir::Bits> values = executor_.host_code_.at(step_).run(space_.frame, {}, space_.registers);
    std::visit(ir::Overloaded{[&](const ir::Let& let) { perform(let, values); },
                              [&](const ir::Check& check) { perform(check, values); },
                              [&](const ir::Carry& carry) { start_carrying(carry.initial, definition.results[0]); },
                              [&](const ir::Repeat&) { start_loop(ir::from_bits<std::int64_t>(values[0])); },
                              [&](const ir::Again& again) { end_iteration(again, values[0] != 0); },
                              [](const auto&) { bug("the host is asked to compute an array"); }},
               definition.operation);
  }

  void start_carrying(ir::ArrayId initial, ir::ArrayId carried) {
    const std::size_t bytes = provide_memory(carried);
    std::copy_n(space_.frame[initial].data, bytes, space_.frame[carried].data);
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
    if (check.fatal) throw InputError(message);
    if (std::ranges::count(results_.warnings, message) == 0) results_.warnings.push_back(std::move(message));
  }

  // Returns its size in bytes.
  std::size_t provide_memory(ir::ArrayId array) {
    const auto& [type, shape] = program_[array];
    ir::StoredArray& target = space_.frame.arrays[slot(array)];
    target.extents = ir::evaluate_shape(program_.graph, shape, space_.frame);
    const auto extents = std::span(target.extents).first(shape.size());
    const std::size_t bytes = element_count(type, extents) * size_of(type);
    const auto output = std::ranges::find(program_.outputs, array, &ir::Output::array);
    if (output == program_.outputs.end()) {
      target.data = space_.memory.take(bytes);
    } else {
      const std::size_t port = output - program_.outputs.begin();
      target = stored(results_.outputs[port].second = output_buffer(port, type, extents));
    }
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

  // An output that overlaps an input was computed elsewhere.
  void copy_back() {
    for (std::size_t port = 0; port < results_.outputs.size(); ++port) {
      const Buffer* given = space_.ports.outputs[port];
      Buffer& computed = results_.outputs[port].second;
      if (given == nullptr || given->data() == computed.data()) continue;
      std::copy_n(computed.data(), computed.byte_size(), given->mutable_data());
      computed = *given;
    }
  }

  const Executor& executor_;
  const ir::Program& program_;
  const std::vector<compiler::Step>& steps_;
  Workspace& space_;
  std::size_t step_ = 0;
  std::vector<Loop> loops_;
  Results results_;
};

Executor::Executor(const ir::Program& program, std::shared_ptr<Device> device)
    : device_(std::move(device)),
      plan_(compiler::make_plan(program, device_->effort())),
      binder_(plan_.program),
      code_(device_->compile(plan_)) {
  for (std::size_t step = 0; step < plan_.steps.size(); ++step) {
    if (const auto* on_host = std::get_if<ir::Definition>(&plan_.steps[step].action)) {
      host_code_.try_emplace(step, plan_.program.graph, ir::expressions_of(on_host->operation));
    }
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
    if (!workspace) workspace = std::make_unique<Workspace>();
    Results results = Run(*this, *workspace)(arguments);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(workspace));
    return results;
  } catch (const std::bad_alloc&) {
    fail("out of memory while running the program");
  }
}

}  // namespace weft::runtime
