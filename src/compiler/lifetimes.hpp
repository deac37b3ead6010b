// When the memory of each stored array can be used again.
#pragma once

#include "compiler/plan.hpp"

namespace weft::compiler {

/// Fills in each step's `last_uses` and `reads`.
void find_last_uses(Plan& plan);

/// 1 for a Repeat, -1 for an Again, and otherwise 0.
int loop_depth_change(const Step& step);

}  // namespace weft::compiler
