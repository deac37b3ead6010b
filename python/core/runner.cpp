#include "runner.hpp"

#include "api/handles.hpp"
#include "base/errors.hpp"
#include "base/fork.hpp"
#include "base/hash.hpp"
#include "interruptible.hpp"
#include "ir/guard.hpp"
#include "ir/traverse.hpp"
#include "runtime/autonomous.hpp"
#include "runtime/chunked_run.hpp"
#include "runtime/estimate.hpp"
#include "runtime/profile.hpp"
#include "runtime/shards/sharded_program.hpp"

namespace weft::python {
namespace {

using api::Handles;

// In additions. A run under this is over before a key could be pressed.
constexpr double short_cost = 1e9;

bool has_loops(const ir::Program& program) {
  return std::ranges::any_of(program.definitions, [&](const ir::Definition& definition) {
    const auto is_while = [&](ir::Expr loop) { return ir::is_while(program.graph, program.graph[loop]); };
    return std::holds_alternative<ir::Loop>(definition.operation) ||
           std::ranges::any_of(ir::find_all(program.graph, ir::expressions_of(definition.operation), ir::Op::loop),
                               is_while);
  });
}

// After a stop, the run may have been left behind, and the function or the interpreter be gone.
void print_by(py::handle printer, const std::stop_token& stop, const std::string& line) {
  if (stop.stop_requested()) return;
  const py::gil_scoped_acquire held;
  if (!stop.stop_requested()) printer(line);
}

}  // namespace

Runner::Runner(Program program, Target target)
    : program_(std::move(program)), target_(std::move(target)), has_loops_(has_loops(Handles::of(program_))) {
  const py::gil_scoped_release released;
  prepare();
}

// After a fork, the parent's state is neither used nor destroyed: another of its threads may have held a lock there.
Runner::~Runner() {
  if (prepared_->forks != fork_count()) std::ignore = prepared_.release();
}

void Runner::prepare() {
  auto fresh = std::make_unique<Prepared>();
  fresh->forks = fork_count();
  if (target_.server.empty()) {
    for (const std::string& name : runtime::split_devices(target_.devices)) fresh->devices.emplace_back(name);
    if (fresh->devices.size() == 1) fresh->whole = compile(program_, fresh->devices[0]);
    if (fresh->whole && Handles::sharded(*fresh->whole) != nullptr) fresh->whole.swap(fresh->sharded);
  } else {
    fresh->remote = Server(target_.server).compile(program_, target_.devices);
  }
  std::ignore = std::exchange(prepared_, std::move(fresh)).release();
}

Runner::Outlook Runner::outlook_for(const std::vector<Argument>& arguments) {
  std::size_t sizes = 1;
  bool is_on_device = false;
  for (const Argument& argument : arguments) {
    if (const auto* number = std::get_if<Scalar>(&argument.value)) {
      if (is_integer(number->dtype())) sizes = mix_hash(sizes, number->bits());
      continue;
    }
    const auto& elements = std::get<Buffer>(argument.value);
    is_on_device = is_on_device || DeviceMemory::of(elements) != nullptr;
    for (const std::int64_t extent : elements.extents()) sizes = mix_hash(sizes, extent);
  }
  sizes = mix_hash(sizes, is_on_device ? 1 : 0);
  if (sizes == last_sizes_) return last_outlook_;
  const runtime::CompiledPlan& whole = Handles::of(*prepared_->whole);
  const runtime::Estimate estimate = runtime::estimate(whole.prepared(), arguments, whole.device().own_memory());
  // All that matters here is the device's memory and the time: the caller holds the inputs, and takes the outputs
  // whole.
  const auto held = static_cast<std::size_t>(std::min(estimate.bytes, 0x1p62));
  last_sizes_ = sizes;
  return last_outlook_ = {estimate.cost,
                          !is_on_device && runtime::choose_placement(estimate, whole.device(), held, true).in_chunks};
}

Results Runner::run_until(const std::vector<Argument>& arguments, bool in_chunks, const std::stop_token& stop,
                          const runtime::Observers& observers) {
  Prepared& own = *prepared_;
  if (own.remote) return own.remote->run(arguments);
  if (own.sharded) return Handles::sharded(*own.sharded)->run(arguments, stop, observers);
  if (own.whole && !in_chunks) return Handles::of(*own.whole).run(arguments, stop, observers);
  std::call_once(own.has_job, [&] { own.job.emplace(program_, JobOptions{own.devices}); });
  runtime::RunState state{.observers = observers};
  return runtime::run(Handles::of(*own.job), arguments, {}, stop, state);
}

Results Runner::run(std::vector<Argument>& arguments, std::vector<View>& views, py::handle printer) {
  if (prepared_->forks != fork_count()) prepare();
  const std::optional<Executable>& whole = prepared_->whole;
  const Outlook outlook = whole ? outlook_for(arguments) : Outlook();
  if (whole && !has_loops_ && outlook.cost < short_cost && !outlook.in_chunks) {
    const py::gil_scoped_release released;
    return Handles::of(*whole).run(arguments, {},
                                   {[printer](const std::string& line) { print_by(printer, {}, line); }});
  }
  const auto results = std::make_shared<Results>();
  interruptibly(
      [self = shared_from_this(), arguments, outlook, results, printer,
       counts = counts_steps_](const std::stop_token& stop) {
        StepCounter counter(self->steps_);
        runtime::Observers observers{std::bind_front(print_by, printer, stop)};
        if (counts) observers.hooks.push_back(&counter);
        *results = self->run_until(arguments, outlook.in_chunks, stop, observers);
      },
      [&] { static_cast<void>(new std::vector<View>(std::move(views))); });
  return std::move(*results);
}

std::string Runner::profile(std::vector<Argument>& arguments, std::vector<View>& views) {
  if (prepared_->forks != fork_count()) prepare();
  if (prepared_->remote) refuse("only a function for local devices can be profiled");
  const bool in_chunks = !prepared_->whole || outlook_for(arguments).in_chunks;
  const auto profile = std::make_shared<runtime::Profile>();
  interruptibly(
      [self = shared_from_this(), arguments, in_chunks, profile](const std::stop_token& stop) {
        self->run_until(arguments, in_chunks, stop, {});
        self->run_until(arguments, in_chunks, stop, {.profile = profile.get()});
      },
      [&] { static_cast<void>(new std::vector<View>(std::move(views))); });
  return profile->print();
}

std::string Runner::explain(const std::string& form, const std::vector<Argument>& arguments) const {
  if (const std::optional<Executable>& sharded = prepared_->sharded)
    return form == "plan" ? Handles::sharded(*sharded)->explain(&arguments) : sharded->explain(form);
  if (!prepared_->whole) refuse("only a function for one local device, or the cluster, can be explained");
  return prepared_->whole->explain(form);
}

}  // namespace weft::python
