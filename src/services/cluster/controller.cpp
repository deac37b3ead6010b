#include "services/cluster/controller.hpp"

#include "api/handles.hpp"
#include "base/timed.hpp"
#include "compiler/planner.hpp"
#include "ir/serialise.hpp"

namespace weft::cluster {

Controller::Controller(JobOptions options, std::shared_ptr<runtime::RemoteWorkers> remote)
    : options_(std::move(options)), remote_workers_(std::move(remote)) {}

// A device with memory of its own may have to take a range in parts.
void Controller::compile(Code& code) const {
  if (code.whole || code.device_set) return;
  std::vector<runtime::NamedDevice> members;
  for (const Device& device : devices()) members.push_back(api::Handles::named(device));
  const auto& [name, device, may_use_opencl] = members.at(0);
  if (remote_workers_) {
    code.device_set.emplace(code.program, members[0], remote_workers_, options_);
  } else if (members.size() > 1 || device->memory()) {
    code.device_set.emplace(code.program, members, options_);
  } else {
    code.whole.emplace(compiler::make_plan(code.program, device->machine()), device, may_use_opencl);
  }
}

runtime::RemoteWorkers::Loaded Controller::load(const Load& order) {
  const std::lock_guard lock(mutex_);
  Code& code = programs_.try_emplace(order.program, ir::deserialise(order.text)).first->second;
  if (!order.compiles || (remote_workers_ && remote_workers_->names().empty())) return {order.program};
  compile(code);
  if (code.device_set)
    return {order.program, code.device_set->prepared().plan.kernels.size(), code.device_set->compiled()};
  return {order.program, code.whole->plan().kernels.size(), code.whole->code().compiled()};
}

runtime::TaskResult Controller::run(std::size_t program, runtime::Task task, std::span<const Argument> outputs) {
  const std::lock_guard lock(mutex_);
  Code& code = programs_.at(program);
  compile(code);
  runtime::TaskResult done;
  timed(done.seconds, [&] {
    runtime::read_inputs(task);
    task.arguments.insert(task.arguments.end(), outputs.begin(), outputs.end());
    if (code.device_set) {
      runtime::RunState state{.workers = code.speeds};
      done.results = runtime::run(*code.device_set, task.arguments, {}, options_.stop, state);
      code.speeds = std::move(state.workers);
    } else {
      done.results = code.whole->run(task.arguments);
    }
    runtime::write_outputs(task.writes, done.results);
  });
  return done;
}

}  // namespace weft::cluster
