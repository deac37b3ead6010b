// Limits on how deeply a body nests. Clang and the OpenCL drivers recurse on it, and crash when their stack runs out.
#pragma once

#include <string_view>

namespace weft::opencl_c {

/// Throws InputError, with the line, for source whose syntax tree would be too deep. It does not expand macros.
void check_nesting(std::string_view source);

}  // namespace weft::opencl_c
