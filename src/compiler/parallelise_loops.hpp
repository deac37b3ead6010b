// Turning loops whose iterations are independent into axes of their updates.
#pragma once

#include "ir/program.hpp"

namespace weft::compiler {

/// Replaces a loop, or a nest of them, by a Map and an Update for each update in it. That needs each iteration to keep
/// to a slice of its own in every carried array, and to be made of Maps and updates alone. The checks in it must have
/// been proved already. A small loop within another is left for a loop nest, which needs no launch.
void parallelise_loops(ir::Program& program);

}  // namespace weft::compiler
