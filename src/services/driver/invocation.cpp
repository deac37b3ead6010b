#include "services/driver/invocation.hpp"

#include <algorithm>

#include "api/handles.hpp"
#include "base/cores.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/timed.hpp"
#include "runtime/estimate.hpp"
#include "services/driver/devices.hpp"
#include "services/driver/identity.hpp"
#include "services/driver/parts.hpp"

namespace weft::driver {
namespace {

int threads_for(const Request& request) {
  const auto cores = static_cast<int>(allowed_cores().size());
  return request.threads > 0 ? std::min(request.threads, cores) : cores;
}

Policy policy_for(const Request& request, const std::optional<RemoteTarget>& target) {
  if (request.chunk > 0) return balance::fixed(request.chunk);
  if (request.balance.empty() && target) return target->policy;
  return policy_named(request.balance);
}

bool names_ranges(const Request& request) {
  return request.chunk > 0 || request.memory > 0 || !request.balance.empty() || !request.trace.empty();
}

// The work axis is the outermost one longer than 1.
std::int64_t items_in(const Buffer& output) {
  const auto axis = std::ranges::find_if(output.extents(), [](std::int64_t extent) { return extent != 1; });
  return axis != output.extents().end() ? *axis : 1;
}

}  // namespace

const runtime::PreparedPlan& Compiled::prepared() const {
  if (sharded) return sharded->plan().prepared();
  return job ? api::Handles::of(*job).prepared() : api::Handles::of(executable.value()).prepared();
}

bool runs_as_written(const Program& program) {
  return std::ranges::any_of(api::Handles::of(program).definitions, [](const ir::Definition& definition) {
    return std::holds_alternative<ir::Native>(definition.operation);
  });
}

Invocation::Invocation(const Request& request, std::optional<RemoteTarget> target)
    : request_(request),
      target_(std::move(target)),
      entry_(timed(report_.compile_seconds, [&] { return open_entry(request); })),
      settings_(entry_.parameters, request.settings),
      devices_(timed(report_.compile_seconds,
                     [&] {
                       return target_ ? std::vector{target_->host}
                                      : open_devices(devices_named(request.device), request.threads);
                     })),
      threads_(target_ ? 2 * static_cast<int>(target_->remote->names().size()) : threads_for(request)),
      stop_(target_ ? target_->stop : std::stop_source()) {
  for (const Device& device : devices_) report_.workers.push_back({device.name(), 0});
  if (request.repeat > 0 && (!request.checkpoint.empty() || !request.snapshots.empty()))
    refuse("{} and --repeat cannot go together", request.snapshots.empty() ? "--checkpoint" : "--snapshot");
  if (!request.checkpoint.empty()) checkpoint_.emplace(request.checkpoint, identity_of(entry_, request));
}

void Invocation::reopen() {
  entry_ = timed(report_.compile_seconds, [&] { return open_entry(request_); });
  settings_ = {entry_.parameters, request_.settings};
}

bool Invocation::asks_for_chunks() const { return target_ || devices_.size() > 1 || names_ranges(request_); }

Compiled Invocation::describe(std::span<const catalog::InputType> inputs) {
  Compiled compiled{timed(report_.compile_seconds, [&] { return catalog::instantiate(entry_, inputs, settings_); })};
  if (request_.on_program) request_.on_program(compiled.instance.program);
  return compiled;
}

const Executable& Invocation::compile_whole(Compiled& compiled) {
  const std::string key = remembers_executables ? compiled.instance.program.save() : "";
  if (const auto known = executables_.find(key); known != executables_.end())
    return compiled.executable.emplace(known->second);
  const Executable& made = compiled.executable.emplace(
      timed(report_.compile_seconds, [&] { return weft::compile(compiled.instance.program, devices_[0]); }));
  report_.kernels += made.kernels();
  report_.compiled += made.compiled();
  if (remembers_executables) executables_.emplace(key, made);
  return made;
}

void Invocation::compile_in_chunks(Compiled& compiled, std::size_t held) {
  if (request_.memory > 0 && held >= request_.memory) {
    fail(
        "out of memory: the program needs more than {}, as only npy, .bin, TIFF and HDF5 files are read in parts; "
        "the limit is {}",
        format_bytes(held), format_bytes(request_.memory));
  }
  const JobOptions options{devices_, request_.memory > 0 ? request_.memory - held : 0, policy_for(request_, target_),
                           stop_.get_token(), [this](const Event& event) { observe(event); }};
  const Program& program = compiled.instance.program;
  const Job& made = compiled.job.emplace(timed(report_.compile_seconds, [&] {
    if (!target_) return Job(program, options);
    return api::Handles::job_of(std::make_shared<runtime::DeviceSet>(
        api::Handles::of(program), api::Handles::named(target_->host), target_->remote, options));
  }));
  if (compiled.executable) return;
  report_.kernels += made.kernels();
  report_.compiled += made.compiled();
}

bool Invocation::compile_for_shards(Compiled& compiled, const std::vector<Argument>& arguments) {
  // A rank holds a little more than its share, as its halos.
  constexpr double margin = 1.25;
  if (!target_ || !target_->sharding || names_ranges(request_)) return false;
  const ShardingTarget& target = *target_->sharding;
  const auto sharded = timed(report_.compile_seconds, [&] {
    return std::make_shared<runtime::ShardedProgram>(api::Handles::of(compiled.instance.program), *target.cluster,
                                                     !target.is_static);
  });
  const runtime::Estimate estimate = runtime::estimate(sharded->plan().prepared(), arguments);
  const runtime::ClusterTraits& traits = target.cluster->traits;
  if (margin * estimate.bytes > traits.memory * traits.ranks || (checkpoint_ && !estimate.has_loop) ||
      (!target.is_static && runtime::has_independent_ranges(sharded->plan().prepared(), estimate)))
    return false;
  compiled.sharded = sharded;
  report_.kernels += sharded->plan().plan().kernels.size();
  return true;
}

Compiled Invocation::compile(std::span<const catalog::InputType> inputs) {
  Compiled compiled = describe(inputs);
  if (target_) {
    const runtime::RemoteWorkers::Loaded loaded = timed(report_.compile_seconds, [&] {
      return target_->remote->load(api::Handles::of(compiled.instance.program), true);
    });
    report_.kernels += loaded.kernels;
    report_.compiled += loaded.compiled;
    compiled.dispatcher = std::make_shared<runtime::Dispatcher>(target_->remote, loaded.program);
  } else if (asks_for_chunks()) {
    compile_in_chunks(compiled);
  } else {
    compile_whole(compiled);
  }
  return compiled;
}

void Invocation::observe(const Event& event) {
  const std::lock_guard lock(mutex_);
  if (!request_.trace.empty()) events_.push_back(event);
  if (progress != nullptr) progress->update(event);
}

Results Invocation::run(const Compiled& compiled, std::span<const Buffer> inputs) {
  std::vector<Argument> arguments = compiled.instance.parameters;
  for (std::size_t port = 0; port < inputs.size(); ++port)
    arguments.emplace_back(entry_.inputs[port].name, inputs[port]);
  const std::size_t given = arguments.size();
  return measure([&](bool /*is_last*/) {
    if (compiled.dispatcher) return compiled.dispatcher->run(arguments);
    const bool is_whole = !compiled.job && !compiled.sharded;
    JobResults results = is_whole ? JobResults{api::Handles::of(*compiled.executable).run(arguments, {}, observers())}
                                  : run_streamed(compiled, arguments);
    if (is_whole) results.shares = {{devices_[0].name(), items_in(results.outputs[0].second)}};
    for (std::size_t k = arguments.size() - given; k < results.outputs.size(); ++k)
      arguments.emplace_back(results.outputs[k].first, results.outputs[k].second);
    return results;
  });
}

JobResults Invocation::run_streamed(const Compiled& compiled, const std::vector<Argument>& arguments,
                                    const Streams& streams, runtime::FileLocations places) {
  if (compiled.sharded) return run_on_shards(compiled, arguments, streams, places);
  runtime::RunState state{
      .places = std::move(places), .checkpoint = records_ranges ? checkpoint() : nullptr, .observers = observers()};
  return runtime::run(api::Handles::of(compiled.job.value()), arguments, streams, stop_.get_token(), state);
}

// The ranks compile their kernels as they come to them.
JobResults Invocation::run_on_shards(const Compiled& compiled, const std::vector<Argument>& arguments,
                                     const Streams& streams, const runtime::FileLocations& places) {
  const ShardingTarget& target = target_.value().sharding.value();
  runtime::ShardedProgram& program = *compiled.sharded;
  const double before = program.compile_seconds();
  target.summon(api::Handles::of(compiled.instance.program));
  JobResults results = program.lead(arguments, streams, places, observers());
  compiling_ = program.compile_seconds() - before;
  report_.compile_seconds += compiling_;
  report_.compiled = std::min(program.compiled(), report_.kernels);
  for (std::size_t rank = 0; const std::string& name : target_->remote->names()) results.shares[rank++].device = name;
  return results;
}

JobResults Invocation::measure(const std::function<JobResults(bool is_last)>& once) {
  std::vector<std::string> warnings;
  if (request_.repeat > 0) warnings = once(false).warnings;
  std::vector<double> seconds(std::max(request_.repeat, 1));
  JobResults results;
  for (double& each : seconds) {
    results = timed(each, [&] { return once(&each == &seconds.back()); });
    each -= compiling_;
    std::ranges::copy_if(results.warnings, std::back_inserter(warnings),
                         [&](const std::string& text) { return std::ranges::count(warnings, text) == 0; });
  }
  results.warnings = warnings;
  std::ranges::sort(seconds);
  const std::lock_guard lock(mutex_);
  report_.run_seconds += (seconds[(seconds.size() - 1) / 2] + seconds[seconds.size() / 2]) / 2;
  report_.workers.resize(std::max(report_.workers.size(), results.shares.size()));
  for (std::size_t k = 0; k < results.shares.size(); ++k)
    report_.workers[k] = {results.shares[k].device, report_.workers[k].items + results.shares[k].items};
  return results;
}

}  // namespace weft::driver
