// The programs that are timed.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "harness.hpp"
#include "weft/array.hpp"

namespace weft::bench {

/// Makes a workload with `scale` times the usual number of elements. Weft compiles it with the given, empty, cache.
using WorkloadMaker = std::function<Workload(int scale, const std::filesystem::path& cache)>;

using Workloads = std::vector<std::pair<std::string, WorkloadMaker>>;

/// These have Halide, OpenCV and OpenMP as their peers.
Workloads stencils_and_sums();
/// These have one peer each, or none.
Workloads applications();

struct Operand {
  Buffer elements;
  Shape shape;
};

/// `formula` gets the operands as inputs.
Contender with_weft(const std::filesystem::path& cache, const std::vector<Operand>& operands,
                    const std::function<Array(const std::vector<Array>&)>& formula, const std::string& device = "cpu");

/// On the OpenCL device, beside OpenCL C written by hand.
Workload charge_map_on_opencl(int scale, const std::filesystem::path& cache);

/// Uniform in [0, 1).
Buffer random_floats(const Extents& extents);

}  // namespace weft::bench
