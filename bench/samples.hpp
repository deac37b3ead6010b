// What workloads are made from.
#pragma once

#include <filesystem>
#include <vector>

#include "harness.hpp"
#include "weft/array.hpp"

namespace weft::bench {

struct Operand {
  Buffer elements;
  Shape shape;
};

/// `formula` gets the operands as inputs.
Contender with_weft(const std::filesystem::path& cache, const std::vector<Operand>& operands,
                    const std::function<Array(const std::vector<Array>&)>& formula, const std::string& device = "cpu");

/// Uniform in [0, 1).
Buffer random_floats(const Extents& extents);

/// The side of a square with `scale` times the area, in whole vectors.
std::int64_t side(std::int64_t usual, int scale);

Buffer random_atoms();
/// With Weft as the only contender.
Workload charge_map_of(const Buffer& atoms, int scale, const std::filesystem::path& cache, const std::string& device);

}  // namespace weft::bench
