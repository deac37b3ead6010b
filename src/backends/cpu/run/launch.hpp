// Running a kernel over all its tiles.
#pragma once

#include "backends/cpu/run/compiled_kernel.hpp"
#include "backends/cpu/run/workers.hpp"

namespace weft::cpu {

void launch(const CompiledKernel& compiled, const ir::Frame& frame, Workers& workers);

/// For a kernel with no collective operation. Large results are written past the caches, unless they are read at once.
void launch_map(const Geometry& geometry, Workers& workers, bool is_read_at_once = false);

}  // namespace weft::cpu
