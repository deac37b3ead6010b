// Turning loops whose iterations are independent into axes of one update.
#pragma once

#include "ir/program.hpp"

namespace weft::compiler {

/// Replaces a loop, or a perfect nest of them, by one Map and one Update, if each iteration replaces a slice of its own
/// in the one carried array, reads no other slice of that array, and is made of Maps alone. The checks in it must have
/// been proved already. A small loop within another is left for a loop nest, which needs no launch.
void parallelise_loops(ir::Program& program);

}  // namespace weft::compiler
