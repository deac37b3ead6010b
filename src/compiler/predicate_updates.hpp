// If-conversion of masked assignments, such as `z[m] = z[m] * z[m] + c[m]`.
#pragma once

#include "ir/program.hpp"

namespace weft::compiler {

/// Replaces an UpdateAt at the true positions of a mask by a Map that selects by that mask, if each value is cheap and
/// comes from elements at its own position. That spares the compaction, the gathers and the scatter, and it fuses.
void predicate_updates(ir::Program& program);

}  // namespace weft::compiler
