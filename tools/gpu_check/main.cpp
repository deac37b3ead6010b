// Holds the samples against the reference, or times them.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "api/handles.hpp"
#include "base/timed.hpp"
#include "gpu_check/samples.hpp"
#include "runtime/profile.hpp"

namespace weft::check {
namespace {

constexpr const char* usage = "usage: weft-gpu-check --agree|--agree-large|--agree-saved=FOLDER|--time DEVICE [NAME]";

bool agrees(const Sample& sample, const Device& device) {
  const std::string fault = disagreement(sample, device);
  fmt::print("{:<12} {}\n", sample.name,
             !fault.empty()    ? "WRONG: " + fault
             : sample.is_exact ? "agrees in every bit"
                               : "agrees");
  return fault.empty();
}

// `run` gives its seconds.
double median_milliseconds(const std::function<double()>& run) {
  std::vector<double> times;
  for (double total = 0; times.size() < 21 && total < 2; total += times.back()) times.push_back(run());
  std::ranges::sort(times);
  return 1000 * times[times.size() / 2];
}

// From host memory to host memory, and then the kernels alone, by the device's clock if it has one.
bool time(const Sample& sample, const Device& device) {
  double compiling = 0;
  const Executable executable = timed(compiling, [&] { return compile(sample.program, device); });
  std::vector<Argument> arguments = sample.arguments;
  for (const auto& [name, buffer] : executable.run(arguments).outputs) arguments.emplace_back(name, buffer);
  const double whole = median_milliseconds([&] {
    double seconds = 0;
    timed(seconds, [&] { executable.run(arguments); });
    return seconds;
  });
  for (Argument& argument : arguments) {
    if (auto* const buffer = std::get_if<Buffer>(&argument.value)) *buffer = to_device(*buffer, device);
  }
  const double kernels = median_milliseconds([&] {
    runtime::Profile profile;
    api::Handles::of(executable).run(arguments, {}, {.profile = &profile});
    return profile.seconds();
  });
  fmt::print("{:<12}{:<14}{:9.3f}{:9.3f}   (compiled in {:.0f} ms)\n", sample.name, "Weft", whole, kernels,
             1000 * compiling);
  return true;
}

std::vector<Sample> samples_for(const std::string& task) {
  if (task == "--agree") return small_samples();
  if (task == "--agree-large") return large_samples();
  if (task.starts_with("--agree-saved=")) return saved_samples(task.substr(task.find('=') + 1));
  if (task == "--time") return timed_samples();
  throw InputError(usage);
}

int run(const std::vector<std::string>& words) {
  if (words.size() < 2 || words.size() > 3) throw InputError(usage);
  const Device device(words[1]);
  fmt::print("{}: {}\n", device.name(), device.description());
  int failures = 0;
  for (const Sample& sample : samples_for(words[0])) {
    try {
      if (words.size() == 2 || words[2] == sample.name)
        failures += (words[0] == "--time" ? time : agrees)(sample, device) ? 0 : 1;
    } catch (const Error& error) {
      fmt::print("{:<12} FAILED: {}\n", sample.name, error.what());
      ++failures;
    }
    std::fflush(stdout);
  }
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace weft::check

int main(int count, char** arguments) {
  try {
    return weft::check::run({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "weft-gpu-check: %s\n", error.what());
    return 1;
  }
}
