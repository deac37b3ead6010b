// Building source, through the kernel cache.
#pragma once

#include "backends/gpu/opencl/api.hpp"
#include "base/kernel_cache.hpp"

namespace weft::opencl {

struct Program {
  Owned<cl_program> handle;
  bool was_cached;
};

/// Throws RunError, with the driver's log, where the build fails.
Program build(const Context& context, const KernelCache& cache, const std::string& source);

}  // namespace weft::opencl
