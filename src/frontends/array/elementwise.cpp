// Casts, arithmetic, bit operations and comparisons.
#include "weft/elementwise.hpp"

#include <array>

#include "base/errors.hpp"
#include "frontends/array/node.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/promote.hpp"
#include "weft/complex.hpp"

namespace weft {
namespace {

using ir::Op;
using lazy::elementwise;

DType common_type(const Array& a, const Array& b) { return lazy::common_type(std::array<Array, 2>{a, b}); }

// For the operations that NumPy does on booleans as int8.
DType numeric_type(const Array& a, const Array& b) {
  const DType type = common_type(a, b);
  return type == DType::boolean ? DType::int8 : type;
}

// Integers compare by value, whatever their types.
Array compare(std::string_view operation, Op op, const Array& a, const Array& b) {
  DType type = common_type(a, b);
  if (lazy::overflows(a, type) || lazy::overflows(b, type)) type = lazy::promote(a.dtype(), b.dtype());
  if (!is_float(type) || is_float(a.dtype()) || is_float(b.dtype())) return elementwise(operation, op, type, {a, b});

  // One is uint64 and the other signed. A negative value is the lesser; any other compares as unsigned.
  const bool a_is_signed = is_signed_integer(a.dtype());
  const bool if_negative = op == Op::ne || (op != Op::eq && a_is_signed);
  const Array as_unsigned = elementwise(operation, op, {cast(a, DType::uint64), cast(b, DType::uint64)});
  return where((a_is_signed ? a : b) < 0, if_negative, as_unsigned);
}

// Whether C's remainder r of a division by b is on the wrong side of zero for Python's.
Array rounds_down(const Array& r, const Array& b) { return r != 0 && (r < 0) != (b < 0); }

Array extreme_ignoring_nan(std::string_view operation, Op on_floats, Op otherwise, const Array& a, const Array& b) {
  return elementwise(operation, is_float(common_type(a, b)) ? on_floats : otherwise, {a, b});
}

}  // namespace

Array cast(const Operand& x, DType type) {
  const lazy::Node& node = lazy::node_of(x);
  if (node.type == type && !node.weak) return x;
  if (is_complex(type)) return lazy::pair(cast(real(x), part_of(type)), cast(imag(x), part_of(type)));
  if (is_complex(node.type)) {
    if (type == DType::boolean) return x != 0;
    refuse("cast: {} to {} would lose the imaginary part; take real() or abs() first", name_of(node.type),
           name_of(type));
  }
  if (const auto* literal = std::get_if<lazy::Literal>(&node.kind)) {
    return lazy::make("cast", {lazy::Literal{ir::convert(literal->value, node.type, type)}, type});
  }
  return lazy::make("cast", {lazy::Elementwise{Op::cast}, type, x.shape(), {x}});
}

Array operator-(const Operand& x) { return elementwise("negation", Op::neg, {x}); }

Array operator+(const Operand& a, const Operand& b) {
  return elementwise("addition", common_type(a, b) == DType::boolean ? Op::bit_or : Op::add, {a, b});
}

Array operator-(const Operand& a, const Operand& b) { return elementwise("subtraction", Op::sub, {a, b}); }

Array operator*(const Operand& a, const Operand& b) {
  return elementwise("multiplication", common_type(a, b) == DType::boolean ? Op::bit_and : Op::mul, {a, b});
}

Array operator/(const Operand& a, const Operand& b) {
  const DType type = common_type(a, b);
  return elementwise("division", Op::div, lazy::is_inexact(type) ? type : DType::float64, {a, b});
}

Array fmod(const Operand& a, const Operand& b) { return elementwise("fmod", Op::rem, numeric_type(a, b), {a, b}); }

Array trunc_divide(const Operand& a, const Operand& b) {
  return trunc(elementwise("trunc_divide", Op::div, numeric_type(a, b), {a, b}));
}

Array operator%(const Operand& a, const Operand& b) {
  const DType type = numeric_type(a, b);
  if (!is_float(type)) return elementwise("remainder", Op::mod, type, {a, b});
  const Array divisor = cast(b, type);
  const Array r = elementwise("remainder", Op::rem, type, {a, divisor});
  return where(rounds_down(r, divisor), r + divisor, copysign(r, divisor));
}

Array floor_divide(const Operand& a, const Operand& b) {
  const DType type = numeric_type(a, b);
  if (!is_float(type)) return elementwise("floor_divide", Op::floor_div, type, {a, b});
  // floor(a / b) would be one too high where the division rounds up to a whole number.
  const Array dividend = cast(a, type);
  const Array divisor = cast(b, type);
  const Array r = elementwise("floor_divide", Op::rem, {dividend, divisor});
  const Array nearly_whole = (dividend - r) / divisor - rounds_down(r, divisor);
  const Array whole = floor(nearly_whole) + (nearly_whole - floor(nearly_whole) > 0.5);
  const Array ratio = dividend / divisor;
  return where(divisor == 0, ratio, copysign(whole, ratio));
}

Array operator~(const Operand& x) { return elementwise("bitwise not", Op::bit_not, {x}); }
Array operator&(const Operand& a, const Operand& b) { return elementwise("bitwise and", Op::bit_and, {a, b}); }
Array operator|(const Operand& a, const Operand& b) { return elementwise("bitwise or", Op::bit_or, {a, b}); }
Array operator^(const Operand& a, const Operand& b) { return elementwise("bitwise xor", Op::bit_xor, {a, b}); }
Array operator<<(const Operand& a, const Operand& b) {
  return elementwise("left shift", Op::shl, numeric_type(a, b), {a, b});
}
Array operator>>(const Operand& a, const Operand& b) {
  return elementwise("right shift", Op::shr, numeric_type(a, b), {a, b});
}

Array operator==(const Operand& a, const Operand& b) { return compare("comparison", Op::eq, a, b); }
Array operator!=(const Operand& a, const Operand& b) { return compare("comparison", Op::ne, a, b); }
Array operator<(const Operand& a, const Operand& b) { return compare("comparison", Op::lt, a, b); }
Array operator<=(const Operand& a, const Operand& b) { return compare("comparison", Op::le, a, b); }
Array operator>(const Operand& a, const Operand& b) { return b < a; }
Array operator>=(const Operand& a, const Operand& b) { return b <= a; }

Array operator!(const Operand& x) { return elementwise("logical not", Op::bit_not, DType::boolean, {x}); }
Array operator&&(const Operand& a, const Operand& b) {
  return elementwise("logical and", Op::bit_and, DType::boolean, {a, b});
}
Array operator||(const Operand& a, const Operand& b) {
  return elementwise("logical or", Op::bit_or, DType::boolean, {a, b});
}

Array where(const Operand& condition, const Operand& a, const Operand& b) {
  return elementwise("where", Op::select, common_type(a, b), {condition, a, b});
}

Array minimum(const Operand& a, const Operand& b) { return elementwise("minimum", Op::minimum, {a, b}); }
Array maximum(const Operand& a, const Operand& b) { return elementwise("maximum", Op::maximum, {a, b}); }
Array fmin(const Operand& a, const Operand& b) { return extreme_ignoring_nan("fmin", Op::fmin, Op::minimum, a, b); }
Array fmax(const Operand& a, const Operand& b) { return extreme_ignoring_nan("fmax", Op::fmax, Op::maximum, a, b); }
Array clip(const Operand& x, const Operand& low, const Operand& high) { return minimum(maximum(x, low), high); }

}  // namespace weft
