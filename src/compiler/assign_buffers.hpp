// Buffer assignment: which arrays pass their memory on, which must be copied first, and when the rest are released.
#pragma once

#include "compiler/plan.hpp"

namespace weft::compiler {

/// Inserts the Copies, and fills in each step's `reads` and `last_uses` and each block's `unused`.
void assign_buffers(Plan& plan);

}  // namespace weft::compiler
