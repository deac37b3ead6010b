// The programs that are timed.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "samples.hpp"

namespace weft::bench {

/// Makes a workload with `scale` times the usual number of elements. Weft compiles it with the given, empty, cache.
using WorkloadMaker = std::function<Workload(int scale, const std::filesystem::path& cache)>;

using Workloads = std::vector<std::pair<std::string, WorkloadMaker>>;

/// These have Halide, OpenCV and OpenMP as their peers.
Workloads stencils_and_sums();
/// These have one peer each, or none.
Workloads applications();
/// These have plain C++ as their peer.
Workloads sequential_loops();

}  // namespace weft::bench
