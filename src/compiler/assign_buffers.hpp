// Buffer assignment: which arrays pass their memory on, which must be copied first, and when the rest are released.
#pragma once

#include "compiler/plan.hpp"

namespace weft::compiler {

/// Inserts the Copies, and fills in each step's `last_uses` and each block's `unused`. The reads must be known.
void assign_buffers(Plan& plan);

}  // namespace weft::compiler
