// The maths functions.
#include <array>
#include <limits>

#include "base/errors.hpp"
#include "frontends/array/checks.hpp"
#include "frontends/array/node.hpp"
#include "frontends/array/promote.hpp"
#include "weft/complex.hpp"
#include "weft/elementwise.hpp"

namespace weft {
namespace {

using ir::Op;

constexpr double infinity = std::numeric_limits<double>::infinity();

// Operands of up to 16 bits use float32, even where they would promote to int32, as int16 and uint16 do.
Array on_floats(Op op, const std::vector<Array>& operands) {
  const bool are_short = std::ranges::all_of(operands, [](const Array& x) { return size_of(x.dtype()) <= 2; });
  const DType type = are_short ? DType::float32 : lazy::float_type_for(lazy::common_type(operands));
  return lazy::elementwise(ir::info(op).name, op, type, operands);
}

Array rounded(Op op, const Array& x) { return lazy::is_inexact(x.dtype()) ? on_floats(op, {x}) : x; }

Array power_by_squaring(Array base, std::int64_t exponent) {
  Array result = where(cast(base, DType::boolean), cast(1, base.dtype()), 1);
  for (; exponent > 0; exponent >>= 1, base = square(base)) {
    if ((exponent & 1) != 0) result = result * base;
  }
  return result;
}

Array integer_power(Array base, Array exponent) {
  constexpr const char* message = "pow: an integer cannot be raised to the negative power {}; cast it to a float";
  const DType type = base.dtype();
  if (const auto known = lazy::as_integer_literal(exponent)) {
    if (*known < 0) refuse(message, *known);
    return power_by_squaring(base, *known);
  }
  if (is_signed_integer(type))
    exponent = lazy::attach(exponent, lazy::check_each(exponent >= 0, exponent, message, {}));
  Array result = cast(1, type);
  for (int bit = 0; bit < 8 * static_cast<int>(size_of(type)); ++bit, base = square(base)) {
    result = where(exponent >> bit & 1, result * base, result);
  }
  return result;
}

Array complex_power(const Array& base, const Array& exponent) {
  const std::int64_t known = lazy::as_integer_literal(exponent).value_or(-1);
  if (known >= 0) return power_by_squaring(base, known);
  const Array logarithm = log(base);
  return where(exponent == 0 && !isfinite(logarithm), 1,
               where(base == 0 && real(exponent) > 0, 0, exp(logarithm * exponent)));
}

Array as_real_float(std::string_view operation, const Array& x) {
  if (is_complex(x.dtype())) refuse("{} is not defined on {}", operation, name_of(x.dtype()));
  return lazy::convert(x, lazy::float_type_for(x.dtype()));
}

// The derivative of `abs` at 0 is 0. That of this is 1 or -1, as a smooth function of it needs.
Array one_sided_abs(const Array& x) { return copysign(x, 1); }

// exp(|x|) / 2, which is finite a little further than exp(|x|) is.
Array half_exp(const Array& magnitude) {
  const Array root = exp(magnitude * 0.5);
  return root * 0.5 * root;
}

// Past this, exp(-|x|) is lost beside exp(|x|) in either float type.
constexpr double one_sided = 20;

}  // namespace

Array abs(const Operand& x) { return x.dtype() == DType::boolean ? Array(x) : lazy::elementwise("abs", Op::abs, {x}); }
Array square(const Operand& x) { return x.dtype() == DType::boolean ? cast(x, DType::int8) : x * x; }

Array sign(const Operand& x) {
  if (x.dtype() == DType::boolean) refuse("sign is not defined on bool");
  return where(isnan(x), x, cast(x > 0, x.dtype()) - cast(x < 0, x.dtype()));
}

Array copysign(const Operand& magnitude, const Operand& sign) { return on_floats(Op::copysign, {magnitude, sign}); }
Array isnan(const Operand& x) { return x != x; }
Array isinf(const Operand& x) { return is_complex(x.dtype()) ? isinf(real(x)) || isinf(imag(x)) : abs(x) == infinity; }
Array isfinite(const Operand& x) {
  return is_complex(x.dtype()) ? isfinite(real(x)) && isfinite(imag(x)) : abs(x) < infinity;
}

Array floor(const Operand& x) { return rounded(Op::floor, x); }
Array ceil(const Operand& x) { return rounded(Op::ceil, x); }
Array trunc(const Operand& x) { return rounded(Op::trunc, x); }
Array round(const Operand& x) { return rounded(Op::rint, x); }

Array pow(const Operand& base, const Operand& exponent) {
  const DType type = std::max(lazy::common_type(std::array<Array, 2>{base, exponent}), DType::int8);
  if (is_complex(type)) return complex_power(cast(base, type), exponent);
  if (!is_float(type)) return integer_power(cast(lazy::convert(base, type), type), lazy::convert(exponent, type));
  const Array power = cast(exponent, type);
  const auto* literal = std::get_if<lazy::Literal>(&lazy::node_of(power).kind);
  const bool squares = literal != nullptr && literal->value == ir::convert(2, DType::int64, type);
  return squares ? square(lazy::convert(base, type)) : on_floats(Op::pow, {base, exponent});
}

Array sinh(const Operand& x) {
  const Array value = as_real_float("sinh", x);
  const Array magnitude = one_sided_abs(value);
  const Array t = expm1(magnitude);
  return copysign(where(magnitude > one_sided, half_exp(magnitude), (t + t / (t + 1)) * 0.5), value);
}

Array cosh(const Operand& x) {
  const Array magnitude = one_sided_abs(as_real_float("cosh", x));
  const Array t = exp(magnitude);
  return where(magnitude > one_sided, half_exp(magnitude), (t + 1 / t) * 0.5);
}

Array sqrt(const Operand& x) { return on_floats(Op::sqrt, {x}); }
Array rsqrt(const Operand& x) { return on_floats(Op::rsqrt, {x}); }
Array cbrt(const Operand& x) { return on_floats(Op::cbrt, {x}); }
Array hypot(const Operand& a, const Operand& b) { return on_floats(Op::hypot, {a, b}); }
Array exp(const Operand& x) { return on_floats(Op::exp, {x}); }
Array exp2(const Operand& x) { return on_floats(Op::exp2, {x}); }
Array expm1(const Operand& x) { return on_floats(Op::expm1, {x}); }
Array log(const Operand& x) { return on_floats(Op::log, {x}); }
Array log2(const Operand& x) { return on_floats(Op::log2, {x}); }
Array log10(const Operand& x) { return on_floats(Op::log10, {x}); }
Array log1p(const Operand& x) { return on_floats(Op::log1p, {x}); }
Array sin(const Operand& x) { return on_floats(Op::sin, {x}); }
Array cos(const Operand& x) { return on_floats(Op::cos, {x}); }
Array tan(const Operand& x) { return on_floats(Op::tan, {x}); }
Array asin(const Operand& x) { return on_floats(Op::asin, {x}); }
Array acos(const Operand& x) { return on_floats(Op::acos, {x}); }
Array atan(const Operand& x) { return on_floats(Op::atan, {x}); }
Array atan2(const Operand& y, const Operand& x) { return on_floats(Op::atan2, {y, x}); }
Array tanh(const Operand& x) { return on_floats(Op::tanh, {x}); }
Array erf(const Operand& x) { return on_floats(Op::erf, {x}); }

}  // namespace weft
