// Dropping what a program does not need.
#pragma once

#include "ir/program.hpp"

namespace weft::ir {

/// The program without the definitions and nodes that no output or check depends on. Inputs and variables all stay.
Program compact(const Program& program);

}  // namespace weft::ir
