#include "runtime/executor.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"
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
      : executor_(executor), program_(executor.plan_.program), space_(workspace) {}

  Results operator()(std::span<const Argument> arguments) {
    executor_.binder_.bind(arguments, space_.frame, space_.ports);
    results_.outputs.reserve(program_.outputs.size());
    for (const ir::Output& output : program_.outputs) results_.outputs.emplace_back(output.name, Buffer());

    for (std::size_t k = 0; k < executor_.plan_.steps.size(); ++k) {
      const compiler::Step& step = executor_.plan_.steps[k];
      const std::optional<ir::Interpreter>& on_host = executor_.host_code_[k];
      const auto values = on_host ? on_host->run(space_.frame, {}, space_.registers) : std::span<const ir::Bits>();
      std::visit([&](const auto& action) { perform(action, values); }, step.action);
      for (const ir::ArrayId array : step.last_uses) space_.memory.give_back(space_.frame[array].data);
    }
    copy_back();
    return std::move(results_);
  }

 private:
  void perform(const compiler::Launch& launch, std::span<const ir::Bits> /*values*/) {
    for (const ir::ArrayId result : executor_.plan_.kernels[launch.kernel].results) provide_memory(result);
    executor_.code_->launch(launch.kernel, space_.frame);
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
    results_.warnings.push_back(std::move(message));
  }

  void provide_memory(ir::ArrayId array) {
    const auto& [type, shape] = program_[array];
    ir::StoredArray& target = space_.frame.arrays[slot(array)];
    target.extents = ir::evaluate_shape(program_.graph, shape, space_.frame);
    const auto extents = std::span(target.extents).first(shape.size());
    const auto output = std::ranges::find(program_.outputs, array, &ir::Output::array);
    if (output == program_.outputs.end()) {
      target.data = space_.memory.take(element_count(type, extents) * size_of(type));
    } else {
      const std::size_t port = output - program_.outputs.begin();
      target = stored(results_.outputs[port].second = output_buffer(port, type, extents));
    }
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
  Workspace& space_;
  Results results_;
};

Executor::Executor(const ir::Program& program, std::shared_ptr<Device> device)
    : device_(std::move(device)),
      plan_(compiler::make_plan(program, device_->effort())),
      binder_(plan_.program),
      code_(device_->compile(plan_)) {
  for (const compiler::Step& step : plan_.steps) {
    std::optional<ir::Interpreter>& code = host_code_.emplace_back();
    std::visit(
        ir::Overloaded{[](const compiler::Launch&) {},
                       [&](const auto& action) { code.emplace(plan_.program.graph, ir::expressions_of(action)); }},
        step.action);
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
