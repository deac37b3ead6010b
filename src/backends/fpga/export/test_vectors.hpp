// Test vectors for a design's cores, from a run of the program on the processor.
#pragma once

#include <map>
#include <span>

#include "backends/fpga/codegen/design.hpp"
#include "backends/fpga/codegen/traffic.hpp"
#include "weft/arguments.hpp"

namespace weft::fpga {

struct Vectors {
  Traffic traffic;  // Its output holds the expected values, from the interpreter.
  Beats mask;       // The bits of the output that the test bench compares.
};

/// For each core that has work in the run: the first few hundred elements of its first launch. With no sample, it makes
/// up small inputs.
std::map<const Part*, Vectors> test_vectors(const compiler::Plan& plan, const Design& design,
                                            std::span<const Argument> sample);

}  // namespace weft::fpga
