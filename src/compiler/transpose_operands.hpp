// Laying reused operands out along the axis that vectors run on.
#pragma once

#include <vector>

#include "compiler/plan.hpp"

namespace weft::compiler {

/// Neighbouring elements of a stage, along its last long axis, should read neighbouring memory. Where a loop instead
/// reads down the columns of a stored array, and each element many times (as A times B transposed does), this redirects
/// the loads to a transposed copy. It returns the kernels that make the copies, to be run first.
std::vector<Kernel> transpose_operands(ir::Program& program, Kernel& kernel);

}  // namespace weft::compiler
