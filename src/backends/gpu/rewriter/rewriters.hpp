// The two rewritings of as_written.hpp, for a source whose macros have been expanded.
#pragma once

#include "backends/gpu/codegen/as_written.hpp"

namespace weft::gpu {

CheckedSource add_checks(const std::string& source, const std::string& entry);
std::string translate_to_cuda(const std::string& source, const ir::Native& native, std::size_t results);

/// OpenCL's types and functions in CUDA C++. It opens the namespace `cl`.
extern const std::string_view opencl_in_cuda;

}  // namespace weft::gpu
