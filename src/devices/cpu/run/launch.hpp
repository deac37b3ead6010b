// Running a kernel over all its tiles.
#pragma once

#include "cpu/run/compiled_kernel.hpp"
#include "cpu/run/workers.hpp"

namespace weft::cpu {

void launch(const CompiledKernel& compiled, const ir::Frame& frame, Workers& workers);

}  // namespace weft::cpu
