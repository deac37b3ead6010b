#include "cluster.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <numeric>
#include <sstream>

#include "formats/formats.hpp"
#include "samples.hpp"

namespace weft::bench {
namespace {

namespace fs = std::filesystem;

constexpr int rounds = 5;
constexpr const char* mpirun =
    "mpirun --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader";
constexpr const char* command = "'" WEFT_COMMAND "'";

// One kernel, of 4 bytes in and 4 out for each item.
constexpr const char* doubling = R"({"nodes": [[0, {"kernel": "twice"}]], "kernels": {"twice": {
  "body": "int i = get_global_id(0); y[i] = 2 * x[i];",
  "io": {"x": {"data": "float", "type": "InputPoint"}, "y": {"data": "float", "type": "OutputPoint"}}}}})";

class Bench {
 public:
  explicit Bench(fs::path scratch) : scratch_(std::move(scratch)) {
    std::ofstream(scratch_ / "twice.json") << doubling;
  }

  // The three take turns.
  void print_efficiency(const std::string& name, const std::string& words) const {
    std::array<std::vector<double>, 3> seconds;
    for (int round = 0; round < rounds; ++round) {
      seconds[0].push_back(time(fmt::format("{} run {} --threads 1", command, words)));
      seconds[1].push_back(time(fmt::format("{} run {} --threads 2", command, words)));
      seconds[2].push_back(time(on_two_ranks(words)));
    }
    const double one = median_of(seconds[0]);
    fmt::print("| {} | {:.0f} | {:.0f} | {:.0f} | {:.0f}% |\n", name, 1e3 * one, 1e3 * median_of(seconds[1]),
               1e3 * median_of(seconds[2]), 50 * one / median_of(seconds[2]));
  }

  void print_costs() const {
    constexpr std::int64_t many = std::int64_t{1} << 25;
    constexpr std::int64_t few = 4000;
    constexpr int steps = 500;
    save("few.npy", {few});
    save("many.npy", {many});
    save("bodies.npy", {16, 7});
    const double range = typical("twice.json few.npy --chunk 1") / last_ranks_items();
    const double byte = typical("twice.json many.npy --schedule static") / (8 * last_ranks_items());
    const double step = typical(fmt::format("nbody bodies.npy --set steps={} --schedule static", steps)) / steps;
    fmt::print("\n| Cost between two ranks | |\n|---|--:|\n");
    fmt::print("| a range on another rank | {:.0f} µs |\n", 1e6 * range);
    fmt::print("| a byte sent or received | {:.2f} ns |\n", 1e9 * byte);
    fmt::print("| a step of `nbody`, on 16 bodies | {:.0f} µs |\n", 1e6 * step);
    fmt::print("| an idle rank's use of a core | {:.1f}% |\n", 100 * (seconds_used_in(7) - seconds_used_in(2)) / 5);
  }

  void save(const std::string& name, const Extents& extents) const {
    AtomicFile file(scratch_ / name);
    formats::write_array(file, random_floats(extents));
    file.commit();
  }

 private:
  static std::string on_two_ranks(const std::string& words) {
    return fmt::format("{} -n 2 {} cluster {} --threads 1", mpirun, command, words);
  }

  void shell(const std::string& line) const {
    if (std::system(fmt::format("cd '{}' && export WEFT_CACHE=. && {}", scratch_.string(), line).c_str()) != 0)
      throw std::runtime_error("this failed: " + line);
  }

  double last_in_report(const std::string& field) const {
    std::ostringstream report;
    report << std::ifstream(scratch_ / "report.json").rdbuf();
    const std::string text = report.str();
    return std::stod(text.substr(text.find(':', text.rfind('"' + field + '"')) + 1));
  }
  double last_ranks_items() const { return last_in_report("items"); }

  double time(const std::string& line) const {
    shell(line + " -o out.npy --repeat 1 --report report.json");
    return last_in_report("run_seconds");
  }

  double typical(const std::string& words) const {
    std::vector<double> seconds(rounds);
    for (double& each : seconds) each = time(on_two_ranks(words));
    return median_of(seconds);
  }

  // By the second rank, while the first waits that long for its input.
  double seconds_used_in(int seconds) const {
    shell(
        fmt::format("(sleep {0}; printf 1234) | {1} -n 1 {2} cluster twice.json - -o out.npy : "
                    "-n 1 /usr/bin/time -f '%U %S' -o used {2} cluster",
                    seconds, mpirun, command));
    std::ifstream used(scratch_ / "used");
    return std::accumulate(std::istream_iterator<double>(used), {}, 0.0);
  }

  fs::path scratch_;
};

}  // namespace

void print_cluster_speeds(const fs::path& scratch) {
  const Bench bench(scratch);
  fmt::print("\n| Workload (ms) | One thread | Two threads | Two ranks of one | Efficiency |\n|---|--:|--:|--:|--:|\n");
  for (const std::int64_t scale : {1, 2}) {
    bench.save("bodies.npy", {scale << 15, 7});
    bench.print_efficiency(fmt::format("nbody, {} bodies", scale << 15), "nbody bodies.npy");
  }
  for (const int scale : {1, 4}) {
    bench.print_efficiency(fmt::format("price, Asian, {} × 2²² paths of 64 steps", scale),
                           fmt::format("price --set style=asian --set paths={}", scale << 22));
  }
  bench.print_costs();
}

}  // namespace weft::bench
