// The languages that kernels are printed in. All that differs between them is in this table.
//
// Each prelude defines the types i8 to u64, f32 and f64; GLOBAL, LOCAL, RESTRICT, KERNEL(name), THREAD, GROUP,
// BARRIER() and COUNT_ONE(local counter); UNROLL for a GPU's loops and VECTORISE for a processor's; f32_from_bits,
// bits_of_f32 and their f64 kin; and rsqrt_f32, sinpi and cospi.
#pragma once

#include <string_view>

namespace weft::gpu {

struct Dialect {
  std::string_view prelude;
  std::string_view float64_prelude;  // Added only where it is needed.
  std::string_view float32_suffix;   // Of a maths function's name.
};

extern const Dialect opencl_c;
extern const Dialect cuda_c;
/// For groups of one thread. A kernel's first argument is its group.
extern const Dialect plain_c;

}  // namespace weft::gpu
