// Choosing which reductions become a loop for each result.
#pragma once

#include "ir/program.hpp"

namespace weft::compiler {

/// Replaces a Reduce by a Map with a loop where that is faster: over few elements, so that it fuses with its
/// neighbours; over one side of an all-pairs array, so that a vector of results shares each load of that side; and
/// within a loop over a small window or down a column, since that loop may become an axis.
///
/// For floats this changes the bits, so the choice rests on the program alone and is made at any effort. Float
/// reductions that remain get `keeps_order`, so that they keep their order when a range is planned on its own.
void loop_reductions(ir::Program& program);

}  // namespace weft::compiler
