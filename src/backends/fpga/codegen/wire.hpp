// From a chain's expressions to a circuit: where each value comes from.
#pragma once

#include "backends/fpga/codegen/core.hpp"
#include "backends/fpga/codegen/unfold.hpp"

namespace weft::fpga {

/// Builds the core's circuit, in which each value comes from an argument, a tap or the memory, and lists its arguments.
void wire(ir::Program& program, const Unfolded& unfolded, const AddressOf& address_of, Core& core);

}  // namespace weft::fpga
