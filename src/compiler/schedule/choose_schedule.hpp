// Choosing the Schedule of a finished Plan.
#pragma once

#include "compiler/machine.hpp"
#include "compiler/plan.hpp"

namespace weft::compiler {

void choose_schedule(Plan& plan, const Processor& processor);

Wavefronts choose_wavefronts(const Processor& processor);

}  // namespace weft::compiler
