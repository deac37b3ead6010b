#include "driver/invocation.hpp"

#include <algorithm>

#include "api/handles.hpp"
#include "base/cores.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/timed.hpp"
#include "driver/devices.hpp"
#include "driver/identity.hpp"
#include "graph/entry.hpp"

namespace weft::driver {
namespace {

int threads_for(const Request& request) {
  const auto cores = static_cast<int>(allowed_cores().size());
  return request.threads > 0 ? std::min(request.threads, cores) : cores;
}

Policy policy_for(const Request& request, const std::optional<Site>& site) {
  if (request.chunk > 0) return balance::fixed(request.chunk);
  if (request.balance.empty() && site) return site->policy;
  return policy_named(request.balance);
}

// The work axis is the outermost one longer than 1.
std::int64_t items_in(const Buffer& output) {
  const auto axis = std::ranges::find_if(output.extents(), [](std::int64_t extent) { return extent != 1; });
  return axis != output.extents().end() ? *axis : 1;
}

}  // namespace

bool runs_as_written(const Program& program) {
  return std::ranges::any_of(api::Handles::of(program).definitions, [](const ir::Definition& definition) {
    return std::holds_alternative<ir::Native>(definition.operation);
  });
}

Invocation::Invocation(const Request& request, std::optional<Site> site)
    : request_(request),
      site_(std::move(site)),
      entry_(timed(report_.compile_seconds, [&] { return graph::open_program(request.program, request.settings); })),
      settings_(entry_.parameters, request.settings),
      devices_(timed(report_.compile_seconds,
                     [&] {
                       return site_ ? std::vector{site_->host}
                                    : open_devices(devices_named(request.device), request.threads);
                     })),
      threads_(site_ ? 2 * static_cast<int>(site_->crew->names().size()) : threads_for(request)),
      stop_(site_ ? site_->stop : std::stop_source()) {
  for (const Device& device : devices_) report_.workers.push_back({device.name(), 0});
  if (!request.checkpoint.empty()) checkpoint_.emplace(request.checkpoint, identity_of(entry_, request));
}

bool Invocation::asks_for_chunks() const {
  return site_ || devices_.size() > 1 || request_.chunk > 0 || request_.memory > 0 || !request_.balance.empty() ||
         !request_.trace.empty();
}

Compiled Invocation::describe(std::span<const catalog::Given> inputs) {
  Compiled compiled{timed(report_.compile_seconds, [&] { return catalog::instantiate(entry_, inputs, settings_); })};
  if (request_.on_program) request_.on_program(compiled.instance.program);
  return compiled;
}

const Executable& Invocation::compile_whole(Compiled& compiled) {
  const Executable& made = compiled.executable.emplace(
      timed(report_.compile_seconds, [&] { return weft::compile(compiled.instance.program, devices_[0]); }));
  report_.kernels += made.kernels();
  report_.compiled += made.compiled();
  return made;
}

void Invocation::compile_in_chunks(Compiled& compiled, std::size_t held) {
  if (request_.memory > 0 && held >= request_.memory) {
    fail("out of memory: the program needs more than {}, as only npy and .bin files are read in parts; the limit is {}",
         format_bytes(held), format_bytes(request_.memory));
  }
  const JobOptions options{devices_, request_.memory > 0 ? request_.memory - held : 0, policy_for(request_, site_),
                           stop_.get_token(), [this](const Event& event) { observe(event); }};
  const Program& program = compiled.instance.program;
  const Job& made = compiled.job.emplace(timed(report_.compile_seconds, [&] {
    if (!site_) return Job(program, options);
    return api::Handles::job_of(std::make_shared<chunks::Team>(
        api::Handles::of(program), api::Handles::member_for(site_->host), site_->crew, options));
  }));
  if (compiled.executable) return;
  report_.kernels += made.kernels();
  report_.compiled += made.compiled();
}

Compiled Invocation::compile(std::span<const catalog::Given> inputs) {
  Compiled compiled = describe(inputs);
  if (site_) {
    const chunks::Crew::Loaded loaded = timed(
        report_.compile_seconds, [&] { return site_->crew->load(api::Handles::of(compiled.instance.program), true); });
    report_.kernels += loaded.kernels;
    report_.compiled += loaded.compiled;
    compiled.rota = std::make_shared<Rota>(site_->crew, loaded.program);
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
    if (compiled.rota) return compiled.rota->run(arguments);
    JobResults results =
        compiled.job ? run_job(*compiled.job, arguments) : JobResults{compiled.executable->run(arguments)};
    if (!compiled.job) results.shares = {{devices_[0].name(), items_in(results.outputs[0].second)}};
    for (std::size_t k = arguments.size() - given; k < results.outputs.size(); ++k)
      arguments.emplace_back(results.outputs[k].first, results.outputs[k].second);
    return results;
  });
}

JobResults Invocation::run_job(const Job& job, const std::vector<Argument>& arguments, const Streams& streams,
                               chunks::Places places) {
  chunks::Ledger ledger{std::move(places), checkpoint()};
  return chunks::run(api::Handles::of(job), arguments, streams, stop_.get_token(), ledger);
}

JobResults Invocation::measure(const std::function<JobResults(bool is_last)>& once) {
  std::vector<std::string> warnings;
  if (request_.repeat > 0) warnings = once(false).warnings;
  std::vector<double> seconds(std::max(request_.repeat, 1));
  JobResults results;
  for (double& each : seconds) {
    results = timed(each, [&] { return once(&each == &seconds.back()); });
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
