#include "cluster/controller.hpp"

#include "api/handles.hpp"
#include "base/timed.hpp"
#include "compile/planner.hpp"
#include "ir/serialise.hpp"

namespace weft::cluster {

Controller::Controller(JobOptions options, std::shared_ptr<chunks::Crew> crew)
    : options_(std::move(options)), crew_(std::move(crew)) {}

// A device with memory of its own may have to take a range in parts.
void Controller::compile(Code& code) const {
  if (code.whole || code.team) return;
  std::vector<chunks::Member> members;
  for (const Device& device : devices()) members.push_back(api::Handles::member_for(device));
  const auto& [name, device, may_borrow] = members.at(0);
  if (crew_) {
    code.team.emplace(code.program, members[0], crew_, options_);
  } else if (members.size() > 1 || device->memory()) {
    code.team.emplace(code.program, members, options_);
  } else {
    code.whole.emplace(compiler::make_plan(code.program, device->machine()), device, may_borrow);
  }
}

chunks::Crew::Loaded Controller::load(const Load& order) {
  const std::lock_guard lock(mutex_);
  Code& code = programs_.try_emplace(order.program, ir::deserialise(order.text)).first->second;
  if (!order.compiles || (crew_ && crew_->names().empty())) return {order.program};
  compile(code);
  if (code.team) return {order.program, code.team->script().plan.kernels.size(), code.team->compiled()};
  return {order.program, code.whole->plan().kernels.size(), code.whole->code().compiled()};
}

chunks::Done Controller::run(std::size_t program, chunks::Task task, std::span<const Argument> outputs) {
  const std::lock_guard lock(mutex_);
  Code& code = programs_.at(program);
  compile(code);
  chunks::Done done;
  timed(done.seconds, [&] {
    chunks::read_inputs(task);
    task.arguments.insert(task.arguments.end(), outputs.begin(), outputs.end());
    if (code.team) {
      chunks::Ledger ledger{.workers = code.speeds};
      done.results = chunks::run(*code.team, task.arguments, {}, options_.stop, ledger);
      code.speeds = std::move(ledger.workers);
    } else {
      done.results = code.whole->run(task.arguments);
    }
    chunks::write_outputs(task.writes, done.results);
  });
  return done;
}

}  // namespace weft::cluster
