// What is not here fails to compile: assignment to several lanes, `?:`, `!`, `&&` and `||` of vectors, halves, images,
// asynchronous copies, and the rarer built-in functions.
#include "backends/gpu/rewriter/rewriters.hpp"

namespace weft::gpu {

constexpr std::string_view opencl_in_cuda = R"c(
#define KERNEL(name) extern "C" __global__ void name
#define BARRIER() __syncthreads()
#define WEFT_FUNCTION __device__ inline
#define WEFT_LANES(count) for (int k = 0; k < count; ++k)
namespace cl {
typedef unsigned char uchar; typedef unsigned short ushort; typedef unsigned uint; typedef unsigned long ulong;
typedef ulong size_t; typedef ulong uintptr_t; typedef long ptrdiff_t; typedef long intptr_t;

struct weft_Pointer { void* address; template <class T> WEFT_FUNCTION operator T*() const { return (T*)address; } };
struct weft_Grid { long groups[3], threads, dimensions; };
__shared__ weft_Grid weft_grid;

template <int bytes> struct weft_Integer;
template <> struct weft_Integer<1> { typedef signed char Signed; typedef uchar Unsigned; };
template <> struct weft_Integer<2> { typedef short Signed; typedef ushort Unsigned; };
template <> struct weft_Integer<4> { typedef int Signed; typedef uint Unsigned; };
template <> struct weft_Integer<8> { typedef long Signed; typedef ulong Unsigned; };
template <class T> using weft_Signed = typename weft_Integer<sizeof(T)>::Signed;
template <class T> using weft_Unsigned = typename weft_Integer<sizeof(T)>::Unsigned;
template <class T> constexpr bool weft_is_float = (T)0.5 != 0;
template <class To, class From> WEFT_FUNCTION To weft_bits(From from) { union { From from; To to; } both{from}; return both.to; }

#define WEFT_OPERATOR(sign, right) \
  friend WEFT_FUNCTION Self operator sign(Self a, Self b) { WEFT_LANES(n) a.at[k] = a.at[k] sign (right); return a; } \
  WEFT_FUNCTION Self& operator sign##=(Self b) { return *this = *this sign b; }
#define WEFT_COMPARISON(sign) \
  friend WEFT_FUNCTION auto operator sign(Self a, Self b) { \
    weft_Vector<weft_Signed<T>, n> y; WEFT_LANES(n) y.at[k] = a.at[k] sign b.at[k] ? -1 : 0; return y; }
template <class T, int n> struct alignas(sizeof(T) * (n == 3 ? 4 : n) < 16 ? sizeof(T) * (n == 3 ? 4 : n) : 16) weft_Vector {
  typedef weft_Vector Self;
  T at[n == 3 ? 4 : n];
  weft_Vector() = default;
  WEFT_FUNCTION constexpr weft_Vector(T x) : at{} { WEFT_LANES(n) at[k] = x; }
  WEFT_FUNCTION T& operator[](long k) { return at[k]; }
  WEFT_FUNCTION T operator[](long k) const { return at[k]; }
  WEFT_FUNCTION Self operator+() const { return *this; }
  WEFT_FUNCTION Self operator-() const { Self y; WEFT_LANES(n) y.at[k] = -at[k]; return y; }
  WEFT_FUNCTION Self operator~() const { return *this ^ (T)-1; }
  WEFT_OPERATOR(+, b.at[k]) WEFT_OPERATOR(-, b.at[k]) WEFT_OPERATOR(*, b.at[k]) WEFT_OPERATOR(/, b.at[k])
  WEFT_OPERATOR(%, b.at[k]) WEFT_OPERATOR(&, b.at[k]) WEFT_OPERATOR(|, b.at[k]) WEFT_OPERATOR(^, b.at[k])
  WEFT_OPERATOR(<<, b.at[k] & (8 * sizeof(T) - 1)) WEFT_OPERATOR(>>, b.at[k] & (8 * sizeof(T) - 1))
  WEFT_COMPARISON(==) WEFT_COMPARISON(!=) WEFT_COMPARISON(<) WEFT_COMPARISON(<=) WEFT_COMPARISON(>) WEFT_COMPARISON(>=)
};
#define WEFT_VECTORS(name, T) typedef weft_Vector<T, 2> name##2; typedef weft_Vector<T, 3> name##3; \
  typedef weft_Vector<T, 4> name##4; typedef weft_Vector<T, 8> name##8; typedef weft_Vector<T, 16> name##16;
WEFT_VECTORS(char, char) WEFT_VECTORS(uchar, uchar) WEFT_VECTORS(short, short) WEFT_VECTORS(ushort, ushort)
WEFT_VECTORS(int, int) WEFT_VECTORS(uint, uint) WEFT_VECTORS(long, long) WEFT_VECTORS(ulong, ulong)
WEFT_VECTORS(float, float) WEFT_VECTORS(double, double)

template <class T> constexpr int weft_width = 1;
template <class T, int n> constexpr int weft_width<weft_Vector<T, n>> = n;
template <class T> WEFT_FUNCTION constexpr T weft_lane(T x, int) { return x; }
template <class T, int n> WEFT_FUNCTION constexpr T weft_lane(weft_Vector<T, n> x, int k) { return x.at[k]; }
template <class V, class Part> WEFT_FUNCTION constexpr void weft_append(V& y, int& used, Part part) {
  WEFT_LANES(weft_width<Part>) y.at[used++] = weft_lane(part, k);
}
template <class V, class... Parts> WEFT_FUNCTION constexpr V weft_vector(Parts... parts) {
  V y(0); int used = 0; (weft_append(y, used, parts), ...); return y;
}
template <int... k, class T, int n> WEFT_FUNCTION const weft_Vector<T, sizeof...(k)> weft_lanes(weft_Vector<T, n> x) {
  static_assert(sizeof...(k) > 1, "this swizzle is not supported");
  return weft_vector<weft_Vector<T, sizeof...(k)>>(x.at[k]...);
}

namespace built_in {
WEFT_FUNCTION uint get_work_dim() { return weft_grid.dimensions; }
WEFT_FUNCTION size_t get_global_offset(uint) { return 0; }
WEFT_FUNCTION size_t get_num_groups(uint d) { return d < 3 ? weft_grid.groups[d] : 1; }
WEFT_FUNCTION size_t get_local_size(uint d) { return d == 0 ? weft_grid.threads : 1; }
WEFT_FUNCTION size_t get_global_size(uint d) { return get_num_groups(d) * get_local_size(d); }
WEFT_FUNCTION size_t get_local_id(uint d) { return d == 0 ? threadIdx.x : 0; }
WEFT_FUNCTION size_t get_group_id(uint d) {
  const uint across = weft_grid.groups[0], down = weft_grid.groups[1];
  return d == 0 ? blockIdx.x % across : d == 1 ? blockIdx.x / across % down : d == 2 ? blockIdx.x / across / down : 0;
}
WEFT_FUNCTION size_t get_global_id(uint d) { return get_group_id(d) * get_local_size(d) + get_local_id(d); }
WEFT_FUNCTION void barrier(uint) { __syncthreads(); }
WEFT_FUNCTION void mem_fence(uint) { __threadfence(); }
WEFT_FUNCTION void read_mem_fence(uint) { __threadfence(); }
WEFT_FUNCTION void write_mem_fence(uint) { __threadfence(); }

template <int bytes> struct weft_Word { typedef unsigned Is; };
template <> struct weft_Word<8> { typedef unsigned long long Is; };
#define WEFT_ATOMIC(name, cuda) template <class T> WEFT_FUNCTION T atomic_##name(volatile T* at, T x) { \
  typedef typename weft_Word<sizeof(T)>::Is W; return weft_bits<T>(cuda((W*)at, weft_bits<W>(x))); }
WEFT_ATOMIC(add, atomicAdd) WEFT_ATOMIC(and, atomicAnd) WEFT_ATOMIC(or, atomicOr) WEFT_ATOMIC(xor, atomicXor) WEFT_ATOMIC(xchg, atomicExch)
template <class T> WEFT_FUNCTION T atomic_sub(volatile T* at, T x) { return atomic_add(at, (T)(0 - (weft_Unsigned<T>)x)); }
template <class T> WEFT_FUNCTION T atomic_inc(volatile T* at) { return atomic_add(at, (T)1); }
template <class T> WEFT_FUNCTION T atomic_dec(volatile T* at) { return atomic_add(at, (T)-1); }
template <class T> WEFT_FUNCTION T atomic_cmpxchg(volatile T* at, T old, T x) {
  typedef typename weft_Word<sizeof(T)>::Is W; return atomicCAS((W*)at, (W)old, (W)x);
}
#define WEFT_EXTREME(T, W) WEFT_FUNCTION T atomic_min(volatile T* at, T x) { return atomicMin((W*)at, (W)x); } \
  WEFT_FUNCTION T atomic_max(volatile T* at, T x) { return atomicMax((W*)at, (W)x); }
WEFT_EXTREME(int, int) WEFT_EXTREME(uint, unsigned) WEFT_EXTREME(long, long long) WEFT_EXTREME(ulong, unsigned long long)

#define WEFT_BY_LANE(name) template <class T, int n, class... Rest> WEFT_FUNCTION auto name(weft_Vector<T, n> x, Rest... rest) { \
  weft_Vector<decltype(name(x.at[0], weft_lane(rest, 0)...)), n> y; \
  WEFT_LANES(n) y.at[k] = name(x.at[k], weft_lane(rest, k)...); \
  return y; }
#define WEFT_MATHS(name, cuda) template <class... Rest> WEFT_FUNCTION float name(float x, Rest... rest) { return ::cuda##f(x, rest...); } \
  template <class... Rest> WEFT_FUNCTION double name(double x, Rest... rest) { return ::cuda(x, rest...); } WEFT_BY_LANE(name)
#define WEFT_SAME(name) WEFT_MATHS(name, name)
WEFT_SAME(acos) WEFT_SAME(acosh) WEFT_SAME(asin) WEFT_SAME(asinh) WEFT_SAME(atan) WEFT_SAME(atan2) WEFT_SAME(atanh)
WEFT_SAME(cbrt) WEFT_SAME(ceil) WEFT_SAME(copysign) WEFT_SAME(cos) WEFT_SAME(cosh) WEFT_SAME(cospi) WEFT_SAME(erf)
WEFT_SAME(erfc) WEFT_SAME(exp) WEFT_SAME(exp2) WEFT_SAME(exp10) WEFT_SAME(expm1) WEFT_SAME(fabs) WEFT_SAME(fdim)
WEFT_SAME(floor) WEFT_SAME(fma) WEFT_SAME(fmax) WEFT_SAME(fmin) WEFT_SAME(fmod) WEFT_SAME(frexp) WEFT_SAME(hypot)
WEFT_SAME(ldexp) WEFT_SAME(lgamma) WEFT_SAME(log) WEFT_SAME(log2) WEFT_SAME(log10) WEFT_SAME(log1p) WEFT_SAME(logb)
WEFT_SAME(modf) WEFT_SAME(nextafter) WEFT_SAME(pow) WEFT_SAME(remainder) WEFT_SAME(rint) WEFT_SAME(round) WEFT_SAME(rsqrt)
WEFT_SAME(sin) WEFT_SAME(sinh) WEFT_SAME(sinpi) WEFT_SAME(sqrt) WEFT_SAME(tan) WEFT_SAME(tanh) WEFT_SAME(tgamma)
WEFT_SAME(trunc) WEFT_MATHS(mad, fma) WEFT_MATHS(powr, pow)

// These are for numbers alone, so that a vector picks the overload that goes by lane.
#define WEFT_FORMULA(name, Result, parameters, ...) \
  template <class T, class = decltype(+T() ? 0 : 0)> WEFT_FUNCTION Result name parameters { return __VA_ARGS__; } WEFT_BY_LANE(name)
WEFT_FORMULA(min, T, (T a, T b), b < a ? b : a)
WEFT_FORMULA(max, T, (T a, T b), a < b ? b : a)
WEFT_FORMULA(clamp, T, (T x, T low, T high), !(x > low) ? low : x > high ? high : x)
WEFT_FORMULA(abs, weft_Unsigned<T>, (T x), x < 0 ? 0 - (weft_Unsigned<T>)x : x)
WEFT_FORMULA(abs_diff, weft_Unsigned<T>, (T a, T b), (weft_Unsigned<T>)max(a, b) - (weft_Unsigned<T>)min(a, b))
WEFT_FORMULA(mul24, T, (T a, T b), a * b)
WEFT_FORMULA(mad24, T, (T a, T b, T c), a * b + c)
WEFT_FORMULA(mul_hi, T, (T a, T b), sizeof(T) < 8 ? (T)((ulong)a * (ulong)b >> 4 * sizeof(T) >> 4 * sizeof(T))
  : (T)(__umul64hi(a, b) - (a < 0 ? (ulong)b : 0) - (b < 0 ? (ulong)a : 0)))
WEFT_FORMULA(hadd, T, (T a, T b), (a & b) + ((a ^ b) >> 1))
WEFT_FORMULA(rhadd, T, (T a, T b), (a | b) - ((a ^ b) >> 1))
WEFT_FORMULA(popcount, T, (T x), __popcll((weft_Unsigned<T>)x))
WEFT_FORMULA(clz, T, (T x), __clzll((weft_Unsigned<T>)x) - (64 - 8 * sizeof(T)))
WEFT_FORMULA(rotate, T, (T x, T by), (weft_Unsigned<T>)x << (by & (8 * sizeof(T) - 1)) | (weft_Unsigned<T>)x >> (-by & (8 * sizeof(T) - 1)))
WEFT_FORMULA(mix, T, (T a, T b, T share), a + (b - a) * share)
WEFT_FORMULA(step, T, (T edge, T x), x < edge ? 0 : 1)
WEFT_FORMULA(sign, T, (T x), x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0)
WEFT_FORMULA(recip, T, (T x), 1 / x)
WEFT_FORMULA(divide, T, (T a, T b), a / b)
WEFT_FORMULA(degrees, T, (T x), x * (T)57.295779513082321)
WEFT_FORMULA(radians, T, (T x), x * (T)0.017453292519943295)
template <class T> WEFT_FUNCTION T pown(T x, int n) { return pow(x, (T)n); }
template <class T> WEFT_FUNCTION T sincos(T x, T* cosine) { *cosine = cos(x); return sin(x); }
template <class T> WEFT_FUNCTION auto isnan(T x) -> decltype(+(x != x)) { return x != x; }
template <class T> WEFT_FUNCTION auto isfinite(T x) -> decltype(+(x != x)) { return x - x == T(0); }
template <class T> WEFT_FUNCTION auto isinf(T x) -> decltype(+(x != x)) { return (x == x) & (x - x != T(0)); }
template <class T, class C> WEFT_FUNCTION T select(T a, T b, C chooses) { return chooses ? b : a; }
template <class T, class C, int n> WEFT_FUNCTION weft_Vector<T, n> select(weft_Vector<T, n> a, weft_Vector<T, n> b, weft_Vector<C, n> chooses) {
  WEFT_LANES(n) if ((weft_Signed<C>)chooses.at[k] < 0) a.at[k] = b.at[k];
  return a;
}
template <class V> WEFT_FUNCTION int any(V x) { WEFT_LANES(weft_width<V>) if (weft_lane(x, k) < 0) return 1; return 0; }
template <class V> WEFT_FUNCTION int all(V x) { WEFT_LANES(weft_width<V>) if (weft_lane(x, k) >= 0) return 0; return 1; }
template <class V> WEFT_FUNCTION auto dot(V a, V b) {
  auto total = weft_lane(a * b, 0);
  for (int k = 1; k < weft_width<V>; ++k) total += weft_lane(a * b, k);
  return total;
}
template <class V> WEFT_FUNCTION auto length(V x) {
  auto total = fabs(weft_lane(x, 0));
  for (int k = 1; k < weft_width<V>; ++k) total = hypot(total, weft_lane(x, k));
  return total;
}
template <class V> WEFT_FUNCTION auto distance(V a, V b) { return length(a - b); }
template <class V> WEFT_FUNCTION V normalize(V x) { return length(x) == 0 ? x : x / length(x); }
template <class V> WEFT_FUNCTION V cross(V a, V b) {
  V y(0); WEFT_LANES(3) y.at[k] = a.at[(k + 1) % 3] * b.at[(k + 2) % 3] - a.at[(k + 2) % 3] * b.at[(k + 1) % 3]; return y;
}
template <int n, class T> WEFT_FUNCTION weft_Vector<T, n> weft_vload(size_t at, const T* from) {
  weft_Vector<T, n> y; WEFT_LANES(n) y.at[k] = from[at * n + k]; return y;
}
template <int n, class T> WEFT_FUNCTION void weft_vstore(weft_Vector<T, n> x, size_t at, T* to) { WEFT_LANES(n) to[at * n + k] = x.at[k]; }

template <class To, bool saturates, char rounding, class From> WEFT_FUNCTION To weft_convert(From x) {
  if constexpr (weft_width<From> > 1) {
    To y; WEFT_LANES(weft_width<From>) y.at[k] = weft_convert<decltype(weft_lane(y, 0)), saturates, rounding>(x.at[k]); return y;
  } else if constexpr (weft_is_float<To>) {
    static_assert(rounding == '-' || rounding == 'e', "this rounding is not supported");
    return x;
  } else {
    if constexpr (weft_is_float<From>) x = rounding == 'e' ? rint(x) : rounding == 'p' ? ceil(x) : rounding == 'n' ? floor(x) : trunc(x);
    constexpr To highest = (weft_Unsigned<To>)-1 >> ((To)-1 < 0 ? 1 : 0), lowest = ~highest;
    if (!saturates || x != x) return x == x ? (To)x : 0;
    if constexpr (weft_is_float<From>) return x <= (From)lowest ? lowest : x >= (From)highest ? highest : (To)x;
    else return x < 0 ? ((long)x < (long)lowest ? lowest : (To)x) : (ulong)x > (ulong)highest ? highest : (To)x;
  }
}
}  // namespace built_in

#define __builtin_astype(x, type) weft_bits<type>(x)
#define __builtin_inff() __uint_as_float(0x7f800000)
#define __builtin_huge_valf() __builtin_inff()
#define __builtin_huge_val() ((double)__builtin_inff())
#undef __global
#undef __local
#undef __constant
#define __kernel
#define __global
#define __local
#define __constant
#define __private
#define kernel
#define global
#define local
#define constant
#define private
#define restrict __restrict__
#define class weft_class
#define delete weft_delete
#define new weft_new
#define template weft_template
#define this weft_this
)c";

}  // namespace weft::gpu
