// Updates of arrays in host memory. The result holds the base's elements to start with.
#pragma once

#include "compiler/plan.hpp"
#include "ir/interpreter.hpp"

namespace weft::runtime {

/// The kernel is an Update or an UpdateAt.
void update_in_place(const ir::Program& program, const compiler::Kernel& kernel, const ir::Frame& frame);

}  // namespace weft::runtime
