// Operations on each element. They broadcast and promote as NumPy 2 does; docs/language.md lists the differences.
#pragma once

#include "weft/array.hpp"

namespace weft {

/// Floats truncate and saturate to integers, with NaN as 0. Integers wrap.
Array cast(const Operand& x, DType type);

Array operator-(const Operand& x);
Array operator+(const Operand& a, const Operand& b);
Array operator-(const Operand& a, const Operand& b);
Array operator*(const Operand& a, const Operand& b);
/// True division: integers give float64.
Array operator/(const Operand& a, const Operand& b);
/// Has the sign of b. Here and in the next three, an integer over zero gives 0.
Array operator%(const Operand& a, const Operand& b);
Array floor_divide(const Operand& a, const Operand& b);
/// Has the sign of a, as in C.
Array fmod(const Operand& a, const Operand& b);
Array trunc_divide(const Operand& a, const Operand& b);

Array operator~(const Operand& x);
Array operator&(const Operand& a, const Operand& b);
Array operator|(const Operand& a, const Operand& b);
Array operator^(const Operand& a, const Operand& b);
Array operator<<(const Operand& a, const Operand& b);
Array operator>>(const Operand& a, const Operand& b);

Array operator==(const Operand& a, const Operand& b);
Array operator!=(const Operand& a, const Operand& b);
Array operator<(const Operand& a, const Operand& b);
Array operator<=(const Operand& a, const Operand& b);
Array operator>(const Operand& a, const Operand& b);
Array operator>=(const Operand& a, const Operand& b);

/// These take any type, as "not zero". Both sides are always computed.
Array operator!(const Operand& x);
Array operator&&(const Operand& a, const Operand& b);
Array operator||(const Operand& a, const Operand& b);
Array where(const Operand& condition, const Operand& a, const Operand& b);

/// NaN wins in `minimum`, `maximum` and `clip`, and loses in `fmin` and `fmax`.
Array minimum(const Operand& a, const Operand& b);
Array maximum(const Operand& a, const Operand& b);
Array fmin(const Operand& a, const Operand& b);
Array fmax(const Operand& a, const Operand& b);
Array clip(const Operand& x, const Operand& low, const Operand& high);

Array abs(const Operand& x);
Array sign(const Operand& x);
Array square(const Operand& x);
Array copysign(const Operand& magnitude, const Operand& sign);
Array isnan(const Operand& x);
Array isinf(const Operand& x);
Array isfinite(const Operand& x);

/// Integers pass through these four. `round` takes ties to even.
Array floor(const Operand& x);
Array ceil(const Operand& x);
Array trunc(const Operand& x);
Array round(const Operand& x);

/// An integer to a negative integer power is an error.
Array pow(const Operand& base, const Operand& exponent);
Array sqrt(const Operand& x);
/// 1 / sqrt(x) within 4 ULP, and much faster.
Array rsqrt(const Operand& x);
Array cbrt(const Operand& x);
Array hypot(const Operand& a, const Operand& b);
Array exp(const Operand& x);
Array exp2(const Operand& x);
Array expm1(const Operand& x);
Array log(const Operand& x);
Array log2(const Operand& x);
Array log10(const Operand& x);
Array log1p(const Operand& x);
Array sin(const Operand& x);
Array cos(const Operand& x);
Array tan(const Operand& x);
Array asin(const Operand& x);
Array acos(const Operand& x);
Array atan(const Operand& x);
Array atan2(const Operand& y, const Operand& x);
Array sinh(const Operand& x);
Array cosh(const Operand& x);
Array tanh(const Operand& x);
Array erf(const Operand& x);

}  // namespace weft
