// Dropping what a program does not need.
#pragma once

#include "ir/program.hpp"

namespace weft::ir {

/// The program without the definitions and nodes that no output or check depends on. Inputs and variables all stay.
/// It follows `top_level` and the regions, so a pass may have listed there what it added to the end of the table.
Program compact(const Program& program);

}  // namespace weft::ir
