// Running a kernel over all its tiles.
#pragma once

#include "backends/cpu/run/compiled_kernel.hpp"
#include "backends/cpu/run/workers.hpp"

namespace weft::cpu {

void launch(const CompiledKernel& compiled, const ir::Frame& frame, Workers& workers);

}  // namespace weft::cpu
