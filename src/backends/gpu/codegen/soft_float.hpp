// float64 in integer arithmetic, for an OpenCL GPU that has none, as most laptops' have not.
//
// It rounds as IEEE 754 does, so long sums have the bits that they have on every other device. `f64` is a struct there,
// so C's own arithmetic on one fails to compile. Each operation of the IR up to `fma`, but `rem`, is `f64_NAME`.
#pragma once

#include <string_view>

namespace weft::gpu {

extern const std::string_view soft_float64_prelude;

/// Throws RunError.
[[noreturn]] void refuse_without_float64(std::string_view operation);

}  // namespace weft::gpu
