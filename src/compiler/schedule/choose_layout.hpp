// Laying a stage's axes onto vector lanes and registers.
#pragma once

#include "compiler/machine.hpp"
#include "compiler/plan.hpp"

namespace weft::compiler {

Layout choose_layout(const ir::Program& program, const Kernel& kernel, std::size_t stage, const Processor& processor);

}  // namespace weft::compiler
