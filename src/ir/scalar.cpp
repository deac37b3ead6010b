#include "ir/scalar.hpp"

#include <cmath>
#include <cstring>
#include <limits>

#include "base/dtype.hpp"
#include "base/errors.hpp"

namespace weft::ir {
namespace {

// In double for both types, so that a float32 result is all but correctly rounded.
double transcendental(Op op, double a, double b) {
  switch (op) {
    case Op::exp: return std::exp(a);
    case Op::exp2: return std::exp2(a);
    case Op::expm1: return std::expm1(a);
    case Op::log: return std::log(a);
    case Op::log2: return std::log2(a);
    case Op::log10: return std::log10(a);
    case Op::log1p: return std::log1p(a);
    case Op::sin: return std::sin(a);
    case Op::cos: return std::cos(a);
    case Op::tan: return std::tan(a);
    case Op::asin: return std::asin(a);
    case Op::acos: return std::acos(a);
    case Op::atan: return std::atan(a);
    case Op::tanh: return std::tanh(a);
    case Op::cbrt: return std::cbrt(a);
    case Op::erf: return std::erf(a);
    case Op::pow: return std::pow(a, b);
    case Op::atan2: return std::atan2(a, b);
    case Op::hypot: return std::hypot(a, b);
    default: bug("{} is not defined on floats", info(op).name);
  }
}

template <std::floating_point T>
T arithmetic(Op op, T a, T b, T c) {
  switch (op) {
    case Op::neg: return -a;
    case Op::abs: return std::abs(a);
    case Op::sqrt: return std::sqrt(a);
    case Op::rsqrt: return static_cast<T>(1 / std::sqrt(static_cast<double>(a)));
    case Op::floor: return std::floor(a);
    case Op::ceil: return std::ceil(a);
    case Op::trunc: return std::trunc(a);
    case Op::rint: return std::nearbyint(a);
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::div: return a / b;
    case Op::rem: return std::fmod(a, b);
    case Op::minimum: return a < b || std::isnan(a) ? a : b;
    case Op::maximum: return a > b || std::isnan(a) ? a : b;
    case Op::fmin: return a < b || std::isnan(b) ? a : b;
    case Op::fmax: return a > b || std::isnan(b) ? a : b;
    case Op::copysign: return std::copysign(a, b);
    case Op::fma: return std::fma(a, b, c);
    default: return static_cast<T>(transcendental(op, a, b));
  }
}

template <std::integral T>
Bits divide(Op op, T a, T b) {
  const bool quotient = op == Op::div || op == Op::floor_div;
  if (b == 0) return 0;
  if constexpr (std::is_signed_v<T>) {
    if (b == -1) return quotient ? -to_bits(a) : 0;
    const bool rounds_down = (op == Op::floor_div || op == Op::mod) && a % b != 0 && (a < 0) != (b < 0);
    if (rounds_down) return quotient ? to_bits(a / b - 1) : to_bits(a % b + b);
  }
  return quotient ? to_bits(a / b) : to_bits(a % b);
}

// Works modulo 2^64, where nothing overflows, and narrows at the end.
template <std::integral T>
T arithmetic(Op op, T a, T b, T /*c*/) {
  const Bits x = to_bits(a);
  const Bits y = to_bits(b);
  const bool negative = std::is_signed_v<T> && static_cast<std::int64_t>(x) < 0;
  const bool shifts_out = y >= 8 * sizeof(T);
  switch (op) {
    case Op::neg: return from_bits<T>(-x);
    case Op::abs: return from_bits<T>(negative ? -x : x);
    case Op::bit_not: return from_bits<T>(std::is_same_v<T, bool> ? x ^ 1 : ~x);
    case Op::add: return from_bits<T>(x + y);
    case Op::sub: return from_bits<T>(x - y);
    case Op::mul: return from_bits<T>(x * y);
    case Op::div:
    case Op::rem:
    case Op::floor_div:
    case Op::mod: return from_bits<T>(divide(op, a, b));
    case Op::minimum: return a < b ? a : b;
    case Op::maximum: return a > b ? a : b;
    case Op::bit_and: return from_bits<T>(x & y);
    case Op::bit_or: return from_bits<T>(x | y);
    case Op::bit_xor: return from_bits<T>(x ^ y);
    case Op::shl: return from_bits<T>(shifts_out ? 0 : x << y);
    case Op::shr: return from_bits<T>(shifts_out ? -to_bits(negative) : to_bits(a >> y));
    default: bug("{} is not defined on integers", info(op).name);
  }
}

template <class To, class From>
To convert_value(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(value);
}

}  // namespace

Bits evaluate(Op op, DType type, Bits a, Bits b, Bits c) {
  if (op == Op::select) return a != 0 ? b : c;
  return with_type(type, [&]<class T>(T) -> Bits {
    const T x = from_bits<T>(a);
    const T y = from_bits<T>(b);
    switch (op) {
      case Op::eq: return to_bits(x == y);
      case Op::ne: return to_bits(x != y);
      case Op::lt: return to_bits(x < y);
      case Op::le: return to_bits(x <= y);
      default: return to_bits(arithmetic(op, x, y, from_bits<T>(c)));
    }
  });
}

Bits evaluate(Op op, DType from, DType to, const std::array<Bits, 3>& operands) {
  if (op == Op::cast) return convert(operands[0], from, to);
  if (op == Op::bitcast) return with_type(to, [&]<class T>(T) { return to_bits(from_bits<T>(operands[0])); });
  return evaluate(op, from, operands[0], operands[1], operands[2]);
}

Bits convert(Bits value, DType from, DType to) {
  return with_type(from, [&]<class From>(From) {
    return with_type(to, [&]<class To>(To) { return to_bits(convert_value<To>(from_bits<From>(value))); });
  });
}

bool fits(Bits value, DType from, DType to) {
  if (is_float(to)) return true;
  const auto exact = [](Bits bits, DType type) {  // A long double holds every 64-bit integer.
    return with_type(type, [&]<class T>(T) { return static_cast<long double>(from_bits<T>(bits)); });
  };
  return exact(convert(value, from, to), to) == exact(value, from);
}

Bits lowest(DType type) {
  return with_type(type, []<class T>(T) {
    if constexpr (std::is_floating_point_v<T>) return to_bits(-std::numeric_limits<T>::infinity());
    return to_bits(std::numeric_limits<T>::min());
  });
}

Bits highest(DType type) {
  return with_type(type, []<class T>(T) {
    if constexpr (std::is_floating_point_v<T>) return to_bits(std::numeric_limits<T>::infinity());
    return to_bits(std::numeric_limits<T>::max());
  });
}

Bits read_element(DType type, const std::byte* elements, std::int64_t position) {
  if (type == DType::boolean) return to_bits(elements[position] != std::byte{0});
  return with_type(type, [&]<class T>(T value) {
    std::memcpy(&value, elements + position * static_cast<std::int64_t>(sizeof(T)), sizeof(T));
    return to_bits(value);
  });
}

void write_element(DType type, std::byte* elements, std::int64_t position, Bits value) {
  with_type(type, [&]<class T>(T) {
    const T element = from_bits<T>(value);
    std::memcpy(elements + position * static_cast<std::int64_t>(sizeof(T)), &element, sizeof(T));
  });
}

std::string format_scalar(DType type, Bits value) {
  return with_type(type, [&]<class T>(T) { return fmt::format("{}", from_bits<T>(value)); });
}

}  // namespace weft::ir
