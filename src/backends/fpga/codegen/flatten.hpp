// Loops as passes through one pipeline.
#pragma once

#include "backends/fpga/codegen/circuit.hpp"

namespace weft::fpga {

/// Turns all of the circuit's loops, nested or in sequence, into states and `again`. In each pass, every innermost loop
/// that is ready runs one iteration. Everything else is recomputed in each pass, and is valid in the last. A circuit
/// with loops must have no taps.
void flatten(Circuit& circuit);

}  // namespace weft::fpga
