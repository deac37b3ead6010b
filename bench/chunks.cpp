#include "chunks.hpp"

#include <fmt/core.h>

#include <thread>

#include "command.hpp"
#include "formats/in_parts.hpp"
#include "samples.hpp"
#include "support/altered_device.hpp"
#include "weft/weft.hpp"

namespace weft::bench {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr int runs = 5;

// The two take turns, after a run each that fills the kernel cache.
void print_streamed_blur(const fs::path& scratch) {
  AtomicFile file(scratch / "big.npy");
  const auto writer = formats::write_rows(file);
  const Buffer rows = random_floats({1024, 8192});
  for (int k = 0; k < 40; ++k) writer->append(rows);
  writer->finish();
  file.commit();

  std::map<std::string, std::vector<Usage>> usages;
  for (int run = 0; run <= runs; ++run) {
    for (const std::string option : {"", "--memory 128M"}) {
      const Usage usage = run_command(scratch, "blur big.npy " + option, "out.npy");
      if (run > 0) usages[option].push_back(usage);
    }
  }
  fs::remove(file.path());
  fmt::print("\n| blur of a 1,280 MiB npy file | Seconds | Peak memory (MB) |\n|---|--:|--:|\n");
  for (const auto& [option, all] : usages) {
    std::vector<double> seconds;
    for (const Usage& usage : all) seconds.push_back(usage.seconds);
    fmt::print("| {} | {:.2f} | {:.0f} |\n", option.empty() ? "in memory" : "`" + option + "`", median_of(seconds),
               all.back().peak_bytes / 1e6);
  }
}

constexpr std::int64_t items = 280'000;
constexpr double unit_speed = 1e4;  // In items a second.
constexpr double change_seconds = 1;

// After each range it sleeps until a worker of that speed would have ended it.
Device slowed(double before, double after, const Clock::time_point& start) {
  return testing::AlteredDevice::of(
      "cpu", {[=, &start](std::int64_t rows) {
        const double now = std::chrono::duration<double>(Clock::now() - start).count();
        const double work = static_cast<double>(rows) / unit_speed;
        const double early = std::clamp((change_seconds - now) * before, 0.0, work);
        std::this_thread::sleep_for(std::chrono::duration<double>(early / before + (work - early) / after));
      }});
}

void print_balance() {
  const Array x = input("x", DType::float32, {"n"});
  const Program program({x}, {{"y", exp(x)}});
  const std::vector<Argument> arguments{{"x", random_floats({items})}};
  const double ideal = change_seconds + (items / unit_speed - 14 * change_seconds) / 6;
  fmt::print("\n| Workers at speeds of 1, 3, and 10 falling to 2 | Seconds | Over the ideal |\n|---|--:|--:|\n");
  for (const auto& [name, policy] :
       std::vector<std::pair<std::string, Policy>>{{"by throughput", balance::by_throughput()},
                                                   {"guided", balance::guided()},
                                                   {"static shares of 1, 3 and 10", balance::by_shares({1, 3, 10})}}) {
    Clock::time_point start;
    const Job job(program, {{slowed(1, 1, start), slowed(3, 3, start), slowed(10, 2, start)}, 0, policy});
    start = Clock::now();
    const double seconds = seconds_of([&] { job.run(arguments); });
    fmt::print("| {} | {:.2f} | {:.2f}× |\n", name, seconds, seconds / ideal);
  }
}

}  // namespace

void print_chunk_speeds(const fs::path& scratch) {
  print_streamed_blur(scratch);
  print_balance();
}

}  // namespace weft::bench
