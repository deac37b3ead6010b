// The other end of a simulated core's AXI ports.
#pragma once

#include <cstdint>

#include "backends/fpga/codegen/traffic.hpp"
#include "backends/fpga/sim/model.hpp"

namespace weft::fpga {

/// Read from the core's counter registers.
struct Counts {
  std::uint64_t cycles;
  std::uint64_t passes;
};

/// Runs the core once, and fills the traffic's output. In each cycle, each stream stalls with the chance `stalls`.
Counts drive(Model& model, const Core& core, Traffic& traffic, double stalls);

}  // namespace weft::fpga
