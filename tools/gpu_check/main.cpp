// weft-gpu-check --agree|--time DEVICE [NAME]: holds the samples against the reference, or times them.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "gpu_check/samples.hpp"

namespace weft::check {
namespace {

bool agrees(const Sample& sample, const Device& device) {
  const std::string fault = disagreement(sample, device);
  fmt::print("{:<12}{}\n", sample.name, fault.empty() ? "agrees" : "WRONG: " + fault);
  return fault.empty();
}

// From inputs in host memory to outputs in host memory.
bool time(const Sample& sample, const Device& device) {
  using Clock = std::chrono::steady_clock;
  const auto since = [](Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  };
  const Clock::time_point begun = Clock::now();
  const Executable executable = compile(sample.program, device);
  const double compiling = since(begun);
  std::vector<Argument> arguments = sample.arguments;
  for (const auto& [name, buffer] : executable.run(arguments).outputs) arguments.emplace_back(name, buffer);
  std::vector<double> times;
  for (const Clock::time_point first = Clock::now(); times.empty() || (times.size() < 21 && since(first) < 3000);) {
    const Clock::time_point start = Clock::now();
    executable.run(arguments);
    times.push_back(since(start));
  }
  std::ranges::sort(times);
  fmt::print("{:<12}{:<14}{:9.3f} ms   (compiled in {:.0f} ms)\n", sample.name, "Weft", times[times.size() / 2],
             compiling);
  return true;
}

int run(const std::vector<std::string>& words) {
  if (words.size() < 2 || words.size() > 3 || (words[0] != "--agree" && words[0] != "--time"))
    throw InputError("usage: weft-gpu-check --agree|--time DEVICE [NAME]");
  const Device device(words[1]);
  fmt::print("{}: {}\n", device.name(), device.description());
  const bool is_timing = words[0] == "--time";
  int failures = 0;
  for (const Sample& sample : is_timing ? large_samples() : small_samples()) {
    try {
      if (words.size() == 2 || words[2] == sample.name) failures += (is_timing ? time : agrees)(sample, device) ? 0 : 1;
    } catch (const Error& error) {
      fmt::print("{:<12}FAILED: {}\n", sample.name, error.what());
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
