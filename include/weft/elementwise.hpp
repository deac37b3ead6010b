// Operations on each element. They broadcast and promote as NumPy 2 does; docs/language.md lists the differences.
#pragma once

#include "weft/array.hpp"

namespace weft {

/// Floats truncate and saturate to integers, with NaN as 0. Integers wrap.
Array cast(const Array& x, DType type);

Array operator-(const Array& x);
Array operator+(const Array& a, const Array& b);
Array operator-(const Array& a, const Array& b);
Array operator*(const Array& a, const Array& b);
/// True division: integers give float64.
Array operator/(const Array& a, const Array& b);
/// Has the sign of b. Here and in the next three, an integer over zero gives 0.
Array operator%(const Array& a, const Array& b);
Array floor_divide(const Array& a, const Array& b);
/// Has the sign of a, as in C.
Array fmod(const Array& a, const Array& b);
Array trunc_divide(const Array& a, const Array& b);

Array operator~(const Array& x);
Array operator&(const Array& a, const Array& b);
Array operator|(const Array& a, const Array& b);
Array operator^(const Array& a, const Array& b);
Array operator<<(const Array& a, const Array& b);
Array operator>>(const Array& a, const Array& b);

Array operator==(const Array& a, const Array& b);
Array operator!=(const Array& a, const Array& b);
Array operator<(const Array& a, const Array& b);
Array operator<=(const Array& a, const Array& b);
Array operator>(const Array& a, const Array& b);
Array operator>=(const Array& a, const Array& b);

/// These take any type, as "not zero". Both sides are always computed.
Array operator!(const Array& x);
Array operator&&(const Array& a, const Array& b);
Array operator||(const Array& a, const Array& b);
Array where(const Array& condition, const Array& a, const Array& b);

/// NaN wins in `minimum`, `maximum` and `clip`, and loses in `fmin` and `fmax`.
Array minimum(const Array& a, const Array& b);
Array maximum(const Array& a, const Array& b);
Array fmin(const Array& a, const Array& b);
Array fmax(const Array& a, const Array& b);
Array clip(const Array& x, const Array& low, const Array& high);

Array abs(const Array& x);
Array sign(const Array& x);
Array square(const Array& x);
Array copysign(const Array& magnitude, const Array& sign);
Array isnan(const Array& x);
Array isinf(const Array& x);
Array isfinite(const Array& x);

/// Integers pass through these four. `round` takes ties to even.
Array floor(const Array& x);
Array ceil(const Array& x);
Array trunc(const Array& x);
Array round(const Array& x);

/// An integer to a negative integer power is an error.
Array pow(const Array& base, const Array& exponent);
Array sqrt(const Array& x);
/// 1 / sqrt(x) within 4 ULP, and much faster.
Array rsqrt(const Array& x);
Array cbrt(const Array& x);
Array hypot(const Array& a, const Array& b);
Array exp(const Array& x);
Array exp2(const Array& x);
Array expm1(const Array& x);
Array log(const Array& x);
Array log2(const Array& x);
Array log10(const Array& x);
Array log1p(const Array& x);
Array sin(const Array& x);
Array cos(const Array& x);
Array tan(const Array& x);
Array asin(const Array& x);
Array acos(const Array& x);
Array atan(const Array& x);
Array atan2(const Array& y, const Array& x);
Array sinh(const Array& x);
Array cosh(const Array& x);
Array tanh(const Array& x);
Array erf(const Array& x);

}  // namespace weft
