#include "cli/job.hpp"

#include <sched.h>

#include <algorithm>
#include <chrono>

#include "base/errors.hpp"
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

Device open_device(const Request& request) {
  if (request.device == "all" || request.device.find(',') != std::string::npos) {
    refuse("--device {}: a job runs on one device; see 'weft devices'", request.device);
  }
  return Device(request.device, {.threads = request.threads});
}

int threads_for(const Request& request) {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  return request.threads > 0 ? std::min(request.threads, cores) : cores;
}

// The work axis is the outermost one longer than 1.
std::int64_t items_in(const Buffer& output) {
  const auto axis = std::ranges::find_if(output.extents(), [](std::int64_t extent) { return extent != 1; });
  return axis != output.extents().end() ? *axis : 1;
}

}  // namespace

Job::Job(const Request& request)
    : entry_(timed(report_.compile_seconds, [&] { return graph::open_program(request.program, request.settings); })),
      settings_(entry_.parameters, request.settings),
      device_(timed(report_.compile_seconds, [&] { return open_device(request); })),
      repeat_(request.repeat),
      threads_(threads_for(request)) {
  report_.device = device_.name();
}

Program Job::describe(std::span<const catalog::Given> inputs) const {
  return catalog::instantiate(entry_, inputs, settings_).program;
}

Compiled Job::compile(std::span<const catalog::Given> inputs) {
  Compiled compiled = timed(report_.compile_seconds, [&] {
    catalog::Instance instance = catalog::instantiate(entry_, inputs, settings_);
    Executable executable = weft::compile(instance.program, device_);
    return Compiled{std::move(instance), std::move(executable)};
  });
  report_.kernels += compiled.executable.kernels();
  report_.compiled += compiled.executable.compiled();
  return compiled;
}

Results Job::run(const Compiled& compiled, std::span<const Buffer> inputs) {
  std::vector<Argument> arguments = compiled.instance.parameters;
  for (std::size_t port = 0; port < inputs.size(); ++port)
    arguments.emplace_back(entry_.inputs[port].name, inputs[port]);
  const auto run_once = [&] { return compiled.executable.run(arguments); };

  std::vector<double> seconds(1);
  Results results = timed(seconds[0], run_once);
  if (repeat_ > 0) {
    for (const auto& [name, buffer] : results.outputs) arguments.emplace_back(name, buffer);
    seconds.assign(repeat_, 0);
    for (double& each : seconds) timed(each, run_once);
  }
  std::ranges::sort(seconds);
  const std::lock_guard lock(report_mutex_);
  report_.run_seconds += (seconds[(seconds.size() - 1) / 2] + seconds[seconds.size() / 2]) / 2;
  report_.items += items_in(results.outputs[0].second);
  return results;
}

}  // namespace weft::cli
