#include "backends/gpu/codegen/soft_float.hpp"

#include "base/errors.hpp"

namespace weft::gpu {

constexpr std::string_view soft_float64_prelude = R"c(typedef struct { u64 bits; } f64;
#define LONG static __attribute__((noinline))
#define SIGN 0x8000000000000000UL
#define ENDLESS 0x7ff0000000000000UL
#define NO_NUMBER 0x7ff8000000000000UL
#define ONE 0x3ff0000000000000UL
#define bits_of_f64(value) ((value).bits)
#define MAGNITUDE(x) ((x).bits & ~SIGN)
#define IS_NAN(x) (MAGNITUDE(x) > ENDLESS)
// A finite x is SIGNIFICAND(x) * 2^EXPONENT(x).
#define FIELD(x) ((i32)(MAGNITUDE(x) >> 52))
#define EXPONENT(x) (max(FIELD(x), 1) - 1075)
#define SIGNIFICAND(x) ((x).bits << 12 >> 12 | (u64)(FIELD(x) > 0) << 52)
// What brings the first bit of a subnormal number to where the others have theirs.
#define SLACK(x) ((i32)clz(SIGNIFICAND(x)) - 11)
#define ORDER(x) ((x).bits & SIGN ? -(i64)MAGNITUDE(x) : (i64)(x).bits)

static f64 f64_from_bits(u64 bits) { f64 x; x.bits = bits; return x; }
// The last bit tells whether any were lost.
static u64 shift_sticky(u64 x, i32 by) { return by >= 64 ? x != 0 : x >> by | (x >> by << by != x); }

// The nearest to significand * 2^exponent, which is not 0. A carry out of the significand raises the exponent.
static f64 f64_round(u64 sign, i32 exponent, u64 significand) {
  const i32 zeros = clz(significand);
  const i32 field = exponent + 1086 - zeros;
  u64 s = zeros == 0 ? shift_sticky(significand, 1) : significand << (zeros - 1);
  s = shift_sticky(s, max(1 - field, 0));
  return f64_from_bits(sign | (field > 2046 ? ENDLESS : ((u64)max(field - 1, 0) << 52) + ((s + 0x1ff + (s >> 10 & 1)) >> 10)));
}

static bool f64_eq(f64 a, f64 b) { return !IS_NAN(a) && ORDER(a) == ORDER(b); }
static bool f64_ne(f64 a, f64 b) { return !f64_eq(a, b); }
static bool f64_lt(f64 a, f64 b) { return !IS_NAN(a) && !IS_NAN(b) && ORDER(a) < ORDER(b); }
static bool f64_le(f64 a, f64 b) { return f64_lt(a, b) || f64_eq(a, b); }
static f64 f64_minimum(f64 a, f64 b) { return f64_lt(a, b) || IS_NAN(a) ? a : b; }
static f64 f64_maximum(f64 a, f64 b) { return f64_lt(b, a) || IS_NAN(a) ? a : b; }
static f64 f64_fmin(f64 a, f64 b) { return f64_lt(a, b) || IS_NAN(b) ? a : b; }
static f64 f64_fmax(f64 a, f64 b) { return f64_lt(b, a) || IS_NAN(b) ? a : b; }
static f64 f64_neg(f64 x) { return f64_from_bits(x.bits ^ SIGN); }
static f64 f64_abs(f64 x) { return f64_from_bits(MAGNITUDE(x)); }
static f64 f64_copysign(f64 x, f64 sign) { return f64_from_bits(MAGNITUDE(x) | (sign.bits & SIGN)); }

static f64 f64_add(f64 a, f64 b) {
  const f64 x = MAGNITUDE(a) < MAGNITUDE(b) ? b : a, y = MAGNITUDE(a) < MAGNITUDE(b) ? a : b;
  if (MAGNITUDE(x) >= ENDLESS) return f64_from_bits((x.bits ^ y.bits) == SIGN ? NO_NUMBER : x.bits);
  const u64 large = SIGNIFICAND(x) << 10, small = shift_sticky(SIGNIFICAND(y) << 10, EXPONENT(x) - EXPONENT(y));
  const u64 sum = (x.bits ^ y.bits) & SIGN ? large - small : large + small;
  return sum == 0 ? f64_from_bits(x.bits & y.bits & SIGN) : f64_round(x.bits & SIGN, EXPONENT(x) - 10, sum);
}
static f64 f64_sub(f64 a, f64 b) { return f64_add(a, f64_neg(b)); }

typedef struct { u64 high, low; } u128;
static u128 shift_sticky_128(u128 x, i32 by) {
  u128 y;
  y.high = by >= 64 ? 0 : x.high >> by;
  y.low = by >= 64 ? shift_sticky(x.high, by - 64) | (x.low != 0) : x.high << 1 << (63 - by) | shift_sticky(x.low, by);
  return y;
}

// Both terms have spare low bits, so none is lost where they are near enough to cancel.
LONG f64 f64_fma(f64 a, f64 b, f64 c) {
  u64 sign = (a.bits ^ b.bits) & SIGN;
  const u64 least = min(MAGNITUDE(a), MAGNITUDE(b)), most = max(MAGNITUDE(a), MAGNITUDE(b));
  if (most >= ENDLESS) return f64_add(f64_from_bits(most > ENDLESS || least == 0 ? NO_NUMBER : sign | ENDLESS), c);
  if (least == 0 || MAGNITUDE(c) >= ENDLESS) return f64_add(f64_from_bits(sign), c);
  const u64 x = SIGNIFICAND(a) << (SLACK(a) + 10), y = SIGNIFICAND(b) << (SLACK(b) + 10);
  i32 exponent = EXPONENT(a) - SLACK(a) + EXPONENT(b) - SLACK(b) - 20;
  u128 sum = {mul_hi(x, y), x * y};
  if (MAGNITUDE(c) != 0) {
    const i32 own = EXPONENT(c) - SLACK(c) - 73;
    u128 term = {SIGNIFICAND(c) << (SLACK(c) + 9), 0};
    term = shift_sticky_128(term, max(exponent - own, 0));
    sum = shift_sticky_128(sum, max(own - exponent, 0));
    exponent = max(exponent, own);
    if ((c.bits & SIGN) != sign) { term.high = ~term.high + (term.low == 0); term.low = -term.low; }
    sum.low += term.low;
    sum.high += term.high + (sum.low < term.low);
    if (sum.high & SIGN) { sum.high = ~sum.high + (sum.low == 0); sum.low = -sum.low; sign ^= SIGN; }
    if ((sum.high | sum.low) == 0) return f64_from_bits(0);
  }
  const i32 excess = 64 - (i32)clz(sum.high);
  return f64_round(sign, exponent + excess, shift_sticky_128(sum, excess).low);
}
static f64 f64_mul(f64 a, f64 b) { return f64_fma(a, b, f64_from_bits(SIGN)); }

LONG f64 f64_div(f64 a, f64 b) {
  const u64 sign = (a.bits ^ b.bits) & SIGN;
  const bool is_endless = MAGNITUDE(a) == ENDLESS || MAGNITUDE(b) == 0, is_zero = MAGNITUDE(a) == 0 || MAGNITUDE(b) == ENDLESS;
  if (IS_NAN(a) || IS_NAN(b) || (is_endless && is_zero)) return f64_from_bits(NO_NUMBER);
  if (is_endless || is_zero) return f64_from_bits(is_zero ? sign : sign | ENDLESS);
  const u64 divisor = SIGNIFICAND(b) << SLACK(b);
  u64 rest = SIGNIFICAND(a) << SLACK(a), quotient = 0;
  for (i32 k = 0; k < 58; ++k) {
    quotient = 2 * quotient + (rest >= divisor);
    rest = 2 * (rest >= divisor ? rest - divisor : rest);
  }
  return f64_round(sign, EXPONENT(a) - SLACK(a) - EXPONENT(b) + SLACK(b) - 57, quotient | (rest != 0));
}

LONG f64 f64_sqrt(f64 x) {
  if (MAGNITUDE(x) == 0 || x.bits >= ENDLESS) return f64_from_bits(x.bits > SIGN ? NO_NUMBER : x.bits);
  const i32 by = SLACK(x) + ((EXPONENT(x) - SLACK(x)) & 1);
  u64 digits = SIGNIFICAND(x) << (by + 10), rest = 0, root = 0;
  for (i32 k = 0; k < 56; ++k, digits <<= 2) {
    const u64 trial = 4 * root + 1;
    rest = 4 * rest + (digits >> 62);
    root = 2 * root + (rest >= trial);
    if (rest >= trial) rest -= trial;
  }
  return f64_round(0, (EXPONENT(x) - by) / 2 - 29, root | (rest != 0));
}
static f64 f64_rsqrt(f64 x) { return f64_div(f64_from_bits(ONE), f64_sqrt(x)); }

static f64 f64_trunc(f64 x) {
  return f64_from_bits(x.bits & (FIELD(x) < 1023 ? SIGN : ~0UL << max(1075 - FIELD(x), 0)));
}
static f64 f64_floor(f64 x) { return f64_lt(x, f64_trunc(x)) ? f64_sub(f64_trunc(x), f64_from_bits(ONE)) : f64_trunc(x); }
static f64 f64_ceil(f64 x) { return f64_neg(f64_floor(f64_neg(x))); }
static f64 f64_rint(f64 x) {
  const f64 whole = f64_from_bits(1075UL << 52);
  return FIELD(x) >= 1075 ? x : f64_copysign(f64_sub(f64_add(f64_abs(x), whole), whole), x);
}

static f64 f64_of_u64(u64 x) { return x == 0 ? f64_from_bits(0) : f64_round(0, 0, x); }
static f64 f64_of_i64(i64 x) { return x < 0 ? f64_round(SIGN, 0, -(u64)x) : f64_of_u64(x); }
static u64 f64_to_integer(f64 x, i64 least, u64 most) {
  const i32 by = EXPONENT(x);
  const u64 size = IS_NAN(x) ? 0 : by > 11 ? ~0UL : by >= 0 ? SIGNIFICAND(x) << by : SIGNIFICAND(x) >> min(-by, 63);
  return x.bits & SIGN ? -min(size, -(u64)least) : min(size, most);
}

static f64 f64_of_f32(f32 x) {
  const u64 sign = (u64)(as_uint(x) >> 31) << 63, size = as_uint(x) & 0x7fffffff;
  if (size >= 0x800000) return f64_from_bits(sign | (size >= 0x7f800000 ? ENDLESS | size << 29 : (size << 29) + (896UL << 52)));
  return size == 0 ? f64_from_bits(sign) : f64_round(sign, -149, size);
}
static f32 f32_of_f64(f64 x) {
  const i32 field = FIELD(x) - 896;
  const u64 s = shift_sticky(SIGNIFICAND(x), max(1 - field, 0));
  const u32 size = ((u32)max(field - 1, 0) << 23) + (u32)((s + 0xfffffff + (s >> 29 & 1)) >> 29);
  return as_float((u32)(x.bits >> 63) << 31 | (IS_NAN(x) ? 0x7fc00000 : field > 254 ? 0x7f800000 : size));
}
)c";

void refuse_without_float64(std::string_view operation) {
  fail("this OpenCL device has no float64, and Weft cannot do '{}' on such arrays in its place; use float32",
       operation);
}

}  // namespace weft::gpu
