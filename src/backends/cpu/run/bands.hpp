// Running the kernels of a compiler::Band together.
#pragma once

#include <span>

#include "backends/cpu/run/compiled_kernel.hpp"
#include "backends/cpu/run/workers.hpp"

namespace weft::cpu {

/// All the results are measured in the frame, and those that are not contracted have memory there.
void launch_in_bands(const compiler::Band& band, std::span<const CompiledKernel* const> kernels, const ir::Frame& frame,
                     Workers& workers);

}  // namespace weft::cpu
