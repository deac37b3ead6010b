// The programs that are timed.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "harness.hpp"

namespace weft::bench {

/// Makes a workload with `scale` times the usual number of elements. Weft compiles it with the given, empty, cache.
using WorkloadMaker = std::function<Workload(int scale, const std::filesystem::path& cache)>;

std::vector<std::pair<std::string, WorkloadMaker>> workloads();

/// Uniform in [0, 1).
Buffer random_floats(const Extents& extents);

}  // namespace weft::bench
