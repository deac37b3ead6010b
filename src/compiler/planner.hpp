// From a Program to a Plan. planner.cpp lists the passes in order.
#pragma once

#include "compiler/fuse.hpp"
#include "compiler/plan.hpp"

namespace weft::compiler {

/// The program must be valid. Apart from the order inside a reduction, the plan computes the same bits for any machine.
Plan make_plan(ir::Program program, const Machine& machine);

}  // namespace weft::compiler
