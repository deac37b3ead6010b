// Removing the range checks, and the tests for negative indices, that the bounds of loops make needless.
#pragma once

#include "ir/program.hpp"

namespace weft::compiler {

/// Simplifies the expressions in each region by what is known there. A check that must hold gets the condition `true`.
void remove_checks(ir::Program& program);

}  // namespace weft::compiler
