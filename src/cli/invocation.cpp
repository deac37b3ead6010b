#include "cli/invocation.hpp"

#include <sched.h>

#include <algorithm>
#include <chrono>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "graph/entry.hpp"

namespace weft::cli {
namespace {

// Calls the function and adds the time that it took to `seconds`.
template <class Function>
auto timed(double& seconds, const Function& function) {
  const auto start = std::chrono::steady_clock::now();
  auto result = function();
  seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

// The reference would only hold the others up.
std::vector<Device> open_all(const DeviceOptions& options) {
  std::vector<Device> devices;
  for (const std::string& name : Device::names()) {
    try {
      if (name != "reference") devices.emplace_back(name, options);
    } catch (const RunError&) {
      continue;  // `weft devices` tells why.
    }
  }
  if (devices.empty()) fail("no device can be used here; see 'weft devices'");
  return devices;
}

std::vector<Device> open_devices(const Request& request) {
  const DeviceOptions options{.threads = request.threads};
  const std::string names = request.device.empty() ? environment("WEFT_DEVICE").value_or("") : request.device;
  if (names == "all") return open_all(options);
  std::vector<Device> devices;
  for (const std::string& name : split_at_commas(names)) {
    if (name.empty() && !names.empty()) refuse("the devices '{}' have an empty name among them", names);
    devices.emplace_back(name, options);
  }
  return devices;
}

int threads_for(const Request& request) {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  return request.threads > 0 ? std::min(request.threads, cores) : cores;
}

Policy policy_for(const Request& request) {
  if (request.chunk > 0) return balance::fixed(request.chunk);
  return request.balance == "static"   ? balance::by_shares()
         : request.balance == "guided" ? balance::guided()
                                       : balance::by_throughput();
}

// The work axis is the outermost one longer than 1.
std::int64_t items_in(const Buffer& output) {
  const auto axis = std::ranges::find_if(output.extents(), [](std::int64_t extent) { return extent != 1; });
  return axis != output.extents().end() ? *axis : 1;
}

}  // namespace

Invocation::Invocation(const Request& request)
    : request_(request),
      entry_(timed(report_.compile_seconds, [&] { return graph::open_program(request.program, request.settings); })),
      settings_(entry_.parameters, request.settings),
      devices_(timed(report_.compile_seconds, [&] { return open_devices(request); })),
      threads_(threads_for(request)) {
  for (const Device& device : devices_) report_.workers.push_back({device.name(), 0});
}

bool Invocation::asks_for_chunks() const {
  return devices_.size() > 1 || request_.chunk > 0 || request_.memory > 0 || !request_.balance.empty() ||
         !request_.trace.empty();
}

Compiled Invocation::describe(std::span<const catalog::Given> inputs) {
  return {timed(report_.compile_seconds, [&] { return catalog::instantiate(entry_, inputs, settings_); })};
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
  const JobOptions options{devices_, request_.memory > 0 ? request_.memory - held : 0, policy_for(request_),
                           stop_.get_token(), [this](const Event& event) { observe(event); }};
  const Job& made =
      compiled.job.emplace(timed(report_.compile_seconds, [&] { return Job(compiled.instance.program, options); }));
  if (compiled.executable) return;
  report_.kernels += made.kernels();
  report_.compiled += made.compiled();
}

Compiled Invocation::compile(std::span<const catalog::Given> inputs) {
  Compiled compiled = describe(inputs);
  if (asks_for_chunks()) compile_in_chunks(compiled);
  if (!compiled.job) compile_whole(compiled);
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
    JobResults results;
    if (compiled.job) results = compiled.job->run(arguments);
    if (!compiled.job && compiled.executable) {
      results = {compiled.executable->run(arguments)};
      results.shares = {{"", items_in(results.outputs[0].second)}};
    }
    for (std::size_t k = arguments.size() - given; k < results.outputs.size(); ++k)
      arguments.emplace_back(results.outputs[k].first, results.outputs[k].second);
    return results;
  });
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
  for (std::size_t k = 0; k < results.shares.size(); ++k) report_.workers[k].items += results.shares[k].items;
  return results;
}

}  // namespace weft::cli
