// Choosing how each contraction is computed.
#pragma once

#include "compiler/machine.hpp"
#include "ir/program.hpp"

namespace weft::compiler {

/// A Contract stays one, and so becomes a kernel of its own, if the machine multiplies matrices and each operand would
/// be reused. It then reads through the views that only reorder its operands' axes. Any other becomes a Map with a loop
/// for each summed label, which fuses like any Map.
void plan_contractions(ir::Program& program, const Machine& machine);

}  // namespace weft::compiler
