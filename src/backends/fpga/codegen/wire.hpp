// From a chain's expressions to a circuit: where each value comes from.
#pragma once

#include "backends/fpga/codegen/core.hpp"
#include "backends/fpga/codegen/unfold.hpp"

namespace weft::fpga {

/// Makes the core's circuit, registers, tables and streams. A value that all elements share is a register; a load whose
/// position follows from the scan's is a field of a stream; any other load reads a table. Throws InputError for an
/// operation that has no hardware.
void wire(ir::Program& program, const Unfolded& unfolded, Core& core);

}  // namespace weft::fpga
