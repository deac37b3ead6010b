// Contractions as loops.
#pragma once

#include "ir/program.hpp"

namespace weft::compiler {

/// Replaces each Contract by a Map with a loop for each summed label, which then fuses like any other.
void loop_contractions(ir::Program& program);

}  // namespace weft::compiler
