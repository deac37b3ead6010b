// Prints the tables of docs/performance.md. With names as arguments, only those workloads or tables.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>

#include "base/text.hpp"
#include "chunks.hpp"
#include "files.hpp"
#include "overheads.hpp"
#include "server.hpp"
#include "weft/weft.hpp"
#include "workloads.hpp"

namespace weft::bench {
namespace {

namespace fs = std::filesystem;

void print_row(const Workload& workload) {
  const std::map<std::string, Timing> timings = race(workload);
  const auto cell = [&](const char* name, double Timing::* figure, int decimals) {
    return timings.contains(name) ? fmt::format("{:.{}f}", 1000 * timings.at(name).*figure, decimals) : "";
  };
  std::string row = "| " + workload.name;
  for (const char* name : {"Weft", "Halide", "OpenCV", "OpenMP"}) row += " | " + cell(name, &Timing::run_seconds, 1);
  for (const char* name : {"Weft", "Halide"}) row += " | " + cell(name, &Timing::prepare_seconds, 0);
  fmt::print("{} |\n", row);
  std::fflush(stdout);
}

void print_tables(const std::set<std::string>& chosen, const fs::path& scratch) {
  std::vector<std::string> names{"opencl", "files", "chunks", "server", "overheads"};
  for (const Workloads& group : {stencils_and_sums(), applications(), sequential_loops()}) {
    for (const auto& [name, make] : group) names.push_back(name);
  }
  for (const std::string& name : chosen) {
    if (std::ranges::count(names, name) == 0) throw InputError(unknown_name("workload", name, names));
  }
  const auto is_chosen = [&](const std::string& name) { return chosen.empty() || chosen.contains(name); };
  const auto print_rows = [&](const Workloads& group, void (*print)(const Workload&)) {
    for (const auto& [name, make] : group) {
      for (const int scale : {1, 10}) {
        if (is_chosen(name)) print(make(scale, scratch / fmt::format("{}-{}", name, scale)));
      }
    }
  };

  fmt::print("cpu: {}\n\n", Device("cpu").description());
  fmt::print(
      "| Workload (ms) | Weft | Halide | OpenCV | OpenMP | Weft's compile | Halide's compile "
      "|\n|---|--:|--:|--:|--:|--:|--:|\n");
  print_rows(stencils_and_sums(), print_row);
  fmt::print("\n| Workload (ms) | Weft | Peer | | Weft's compile |\n|---|--:|--:|---|--:|\n");
  print_rows(applications(), print_beside_peer);
  print_rows(sequential_loops(), print_beside_peer);
  std::fflush(stdout);
  if (is_chosen("opencl") && std::system(fmt::format("'{}' '{}'", BENCH_OPENCL, scratch.string()).c_str()) != 0)
    throw RunError("the OpenCL workload failed");
  if (is_chosen("files")) print_file_speeds(scratch);
  if (is_chosen("chunks")) print_chunk_speeds(scratch);
  if (is_chosen("server")) print_server_speeds(scratch);
  if (!is_chosen("overheads")) return;
  fmt::print("\n| Overhead | |\n|---|--:|\n");
  fmt::print("| one call of `a*b+c` on 1,000 floats | {:.2f} µs |\n", 1e6 * seconds_per_small_call());
  fmt::print("| blur's peak memory over its input and output | {:.2f}× |\n", blur_memory_ratio(scratch));
}

}  // namespace
}  // namespace weft::bench

int main(int count, char** arguments) {
  int status = 0;
  std::error_code ignored;
  const auto scratch = std::filesystem::temp_directory_path(ignored) / ("weft-bench-" + std::to_string(getpid()));
  try {
    if (!std::filesystem::create_directory(scratch)) throw weft::RunError(scratch.string() + " is in the way");
    weft::bench::print_tables({arguments + 1, arguments + count}, scratch);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "weft-bench: %s\n", error.what());
    status = 1;
  }
  std::filesystem::remove_all(scratch, ignored);
  return status;
}
