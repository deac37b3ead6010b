// Loops as passes through one pipeline.
#pragma once

#include "backends/fpga/codegen/circuit.hpp"

namespace weft::fpga {

/// Turns all of the circuit's loops, however they nest or follow each other, into states and `again`. In each pass,
/// every innermost loop that can makes one iteration. All else is computed anew in each pass, and is right in the last.
/// A circuit with loops must have no taps.
void flatten(Circuit& circuit);

}  // namespace weft::fpga
