#include "harness.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <thread>

#include <cstdio>
#include "weft/weft.hpp"

namespace weft::bench {
namespace {

constexpr int rounds = 3;
constexpr int runs_per_round = 3;
constexpr double seconds_per_round = 0.3;
constexpr double long_run_seconds = 1;  // Such a run is its own warm-up, and a whole turn.

// Rounding can tip a threshold or a tie either way, so a few elements may differ outright.
void expect_agreement(const std::string& what, const Buffer& got, const Buffer& wanted) {
  const Array exact = array(wanted);
  const double tolerance = is_integer(wanted.dtype()) ? 0 : 1e-4;
  const double differing = eval(mean(!(abs(array(got) - exact) <= tolerance * max(abs(exact))))).values<double>()[0];
  if (differing > 1e-3)
    throw std::runtime_error(fmt::format("{} differs from Weft in {:.2f}% of its elements", what, 100 * differing));
}

}  // namespace

double seconds_of(const Run& run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

std::map<std::string, Timing> race(const Workload& workload) {
  struct Entrant {
    Buffer result;
    Run run;
    std::vector<double> seconds;
  };
  std::map<std::string, Entrant> entrants;
  std::map<std::string, Timing> timings;
  for (const auto& contender : workload.contenders) {
    Entrant& entrant = entrants[contender.first] = {Buffer(workload.type, workload.extents)};
    timings[contender.first].prepare_seconds = seconds_of([&] { entrant.run = contender.second(entrant.result); });
  }
  for (int round = 0; round < rounds; ++round) {
    for (auto& [name, entrant] : entrants) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));  // The last contender's threads stop spinning.
      if (const double first = seconds_of(entrant.run); first > long_run_seconds) {
        entrant.seconds.push_back(first);
        continue;
      }
      double spent = 0;
      for (int runs = 0; runs < runs_per_round || spent < seconds_per_round; ++runs)
        spent += entrant.seconds.emplace_back(seconds_of(entrant.run));
    }
  }
  for (const auto& [name, entrant] : entrants) {
    expect_agreement(workload.name + " by " + name, entrant.result, entrants.at("Weft").result);
    timings[name].run_seconds = median_of(entrant.seconds);
  }
  return timings;
}

void print_beside_peer(const Workload& workload) {
  std::map<std::string, Timing> timings = race(workload);
  const Timing own = timings.extract("Weft").mapped();
  const std::string peer =
      timings.empty() ? " |"
                      : fmt::format("{:.1f} | {}", 1000 * timings.begin()->second.run_seconds, timings.begin()->first);
  fmt::print("| {} | {:.1f} | {} | {:.0f} |\n", workload.name, 1000 * own.run_seconds, peer,
             1000 * own.prepare_seconds);
  std::fflush(stdout);
}

}  // namespace weft::bench
