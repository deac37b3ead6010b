// Value numbering of whole arrays.
#pragma once

#include "ir/program.hpp"

namespace weft::compiler {

/// Where a reduction or a contraction repeats an earlier one that is in scope, as the mean within `x.var()` repeats
/// `x.mean()`, it becomes a view of that one. Equal Maps need no such help: their expressions merge as they are fused.
void share_definitions(ir::Program& program);

}  // namespace weft::compiler
