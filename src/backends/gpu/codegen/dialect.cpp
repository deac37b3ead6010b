#include "backends/gpu/codegen/dialect.hpp"

#include "backends/gpu/codegen/soft_float.hpp"

namespace weft::gpu {

constexpr Dialect opencl_c{R"c(#pragma OPENCL FP_CONTRACT OFF
typedef char i8; typedef short i16; typedef int i32; typedef long i64;
typedef uchar u8; typedef ushort u16; typedef uint u32; typedef ulong u64;
typedef float f32;
#define GLOBAL global
#define LOCAL local
#define RESTRICT restrict
#if THREADS == 1 && defined(__clang__) && defined(__x86_64__)
// Left alone, clang uses only half of a 512-bit register.
#define KERNEL(name) kernel __attribute__((reqd_work_group_size(1, 1, 1), min_vector_width(512))) void name
#define VECTORISE _Pragma("clang loop vectorize(enable) interleave_count(1) unroll(disable)")
#define INTERLEAVE _Pragma("clang loop vectorize_width(16) interleave_count(4)")
#else
#define KERNEL(name) kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void name
#define VECTORISE
#define INTERLEAVE
#endif
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define THREAD ((i32)get_local_id(0))
#define GROUP ((idx)get_group_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define COUNT(counter, more) atomic_add(&(counter), more)
#define ATOMIC_ADD(word, more) atomic_add(&(word), more)
#define ATOMIC_MAX(word, other) atomic_max(&(word), other)
#define ATOMIC_SET(word, value) atomic_xchg(&(word), value)
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#define HIGH_PRODUCT mul_hi
#define LEADING_ZEROS clz
#define f32_from_bits(bits) as_float((u32)(bits))
#define bits_of_f32(value) as_uint(value)
#if THREADS == 1
// A processor has one slow unit for roots and quotients, so the reciprocal is refined from a guess beside it.
static inline f32 rsqrt_f32(f32 x) {
  const f32 root = sqrt(x);
  const f32 guess = as_float(0x7ef311c7 - as_uint(root));
  const f32 error = fma(-root, guess, 1.0F);
  const f32 closer = fma(guess, fma(error, error, error), guess);
  const f32 inverse = fma(closer, fma(-root, closer, 1.0F), closer);
  return inverse > 0 ? inverse : as_float(0x7f800000 - as_uint(root));  // That swaps 0 and infinity, and keeps NaN.
}
#else
#define rsqrt_f32 rsqrt
#endif
)c",
                           R"c(#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
#define f64_from_bits(bits) as_double((u64)(bits))
#define bits_of_f64(value) as_ulong(value)
)c",
                           ""};

const Dialect opencl_c_with_soft_float64{opencl_c.prelude, soft_float64_prelude, opencl_c.float32_suffix, true};

const Dialect cuda_c{.prelude = R"c(// Build with --fmad=false: each fused multiply-add is written out.
typedef signed char i8; typedef short i16; typedef int i32; typedef long long i64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long long u64;
typedef float f32;
#define GLOBAL
#define LOCAL __shared__
#define RESTRICT __restrict__
#define KERNEL(name) extern "C" __global__ void __launch_bounds__(THREADS, 2) name
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define rsqrt_f32 rsqrtf
#define THREAD ((i32)threadIdx.x)
#define GROUP ((idx)blockIdx.x)
#define BARRIER() __syncthreads()
#define COUNT(counter, more) atomicAdd(&(counter), more)
#define ATOMIC_ADD(word, more) atomicAdd(&(word), more)
#define ATOMIC_MAX(word, other) atomicMax(&(word), other)
#define ATOMIC_SET(word, value) atomicExch(&(word), value)
#define FRESH(type, element) (*(volatile type*)&(element))
#define PUBLISH(flag) (__threadfence(), FRESH(u32, flag) = 1)
#define AWAIT(flag) do { while (FRESH(u32, flag) == 0) continue; __threadfence(); } while (0)
#define ALIGNED(bytes) __align__(bytes)
#define HIGH_PRODUCT __umulhi
#define LEADING_ZEROS __clz
#define WARP 32
#define SHUFFLE(value, thread) __shfl_sync(~0U, value, thread)
#define VOTES(condition) __popc(__ballot_sync(~0U, condition))
#define f32_from_bits(bits) __uint_as_float((u32)(bits))
#define bits_of_f32(value) __float_as_uint(value)
static __device__ __forceinline__ f32 rsqrt_of_normal(f32 x) {
  f32 y;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
  return y;
}
)c",
                     .float64_prelude = R"c(typedef double f64;
#define f64_from_bits(bits) __longlong_as_double((i64)(bits))
#define bits_of_f64(value) ((u64)__double_as_longlong(value))
)c",
                     .float32_suffix = "f",
                     .groups_can_wait = true,
                     .has_rsqrt_of_normal = true};

const Dialect plain_c{R"c(#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off")
#endif
typedef int8_t i8; typedef int16_t i16; typedef int32_t i32; typedef int64_t i64;
typedef uint8_t u8; typedef uint16_t u16; typedef uint32_t u32; typedef uint64_t u64;
typedef float f32; typedef double f64;
#define GLOBAL
#define LOCAL
#define RESTRICT restrict
#define WITH_GROUP(...) (i64 GROUP, __VA_ARGS__)
#define KERNEL(name) static void name WITH_GROUP
#define VECTORISE
#define INTERLEAVE
#define THREAD 0
#define BARRIER()
#define COUNT(counter, more) ((counter) += (more))
#define f32_from_bits(bits) ((union { u32 from; f32 to; }){(u32)(bits)}.to)
#define bits_of_f32(value) ((union { f32 from; u32 to; }){value}.to)
#define f64_from_bits(bits) ((union { u64 from; f64 to; }){(u64)(bits)}.to)
#define bits_of_f64(value) ((union { f64 from; u64 to; }){value}.to)
#define rsqrt_f32(x) (1 / sqrtf(x))
#define rsqrt(x) (1 / sqrt(x))
#define sinpi(x) sin(3.141592653589793 * (x))
#define cospi(x) cos(3.141592653589793 * (x))
#define sinpif(x) ((f32)sinpi(x))
#define cospif(x) ((f32)cospi(x))
)c",
                      "", "f"};

}  // namespace weft::gpu
