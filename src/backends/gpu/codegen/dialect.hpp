// The languages that kernels are printed in. All that differs between them is in this table.
//
// Each prelude defines the types i8 to u64, f32 and f64; GLOBAL, LOCAL, RESTRICT, KERNEL(name), THREAD, GROUP,
// BARRIER() and COUNT(local counter, more); UNROLL and NO_UNROLL for a GPU's loops and VECTORISE for a processor's;
// f32_from_bits, bits_of_f32 and their f64 kin; and rsqrt_f32, sinpi and cospi. A GPU's has ALIGNED(bytes), and for u32
// HIGH_PRODUCT, LEADING_ZEROS, ATOMIC_ADD, ATOMIC_MAX and ATOMIC_SET, of which the last three give the old value. One
// with warps has their size WARP, SHUFFLE(value, from thread) and VOTES(condition), which all threads of a warp must
// come to. module.cpp adds what is the same in all.
#pragma once

#include <string_view>

namespace weft::gpu {

struct Dialect {
  std::string_view prelude;
  std::string_view float64_prelude;  // Added only where it is needed.
  std::string_view float32_suffix;   // Of a maths function's name.
  bool has_soft_float64 = false;
  /// Whether a group may wait for one that began before it, with PUBLISH(flag), AWAIT(flag) and FRESH(type, element).
  bool groups_can_wait = false;
  /// Whether it has `rsqrt_of_normal`, which is cheaper than `rsqrt_f32`, and wrong below the least normal number.
  bool has_rsqrt_of_normal = false;
};

extern const Dialect opencl_c;
extern const Dialect opencl_c_with_soft_float64;
extern const Dialect cuda_c;
/// For groups of one thread. A kernel's first argument is its group.
extern const Dialect plain_c;

}  // namespace weft::gpu
