// Staging what stencils read from stored arrays.
#pragma once

#include "compiler/machine.hpp"
#include "compiler/plan.hpp"

namespace weft::compiler {

/// Where a stage reads a window of a stored array, and local memory has room, adds a first stage that copies the tile's
/// part of it. It needs the stages' final values, and comes before access analysis.
void copy_windows(ir::Program& program, const Machine& machine, Kernel& kernel);

}  // namespace weft::compiler
