// Scalar values, and the reference arithmetic on them that every device must match.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "ir/op.hpp"

namespace weft::ir {

/// A value of any element type: an integer widened by its sign, or a float's bit pattern.
using Bits = std::uint64_t;

template <Element T>
constexpr Bits to_bits(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<std::uint32_t>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<Bits>(value);
  } else {
    return static_cast<Bits>(value);
  }
}

template <Element T>
constexpr T from_bits(Bits bits) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(bits);
  } else {
    return static_cast<T>(bits);
  }
}

/// An arithmetic operation other than a conversion. `type` is that of the operands (for `select`, of the last two).
Bits evaluate(Op op, DType type, Bits a, Bits b = 0, Bits c = 0);

/// Any arithmetic operation, on operands of which the last has the type `from`.
Bits evaluate(Op op, DType from, DType to, const std::array<Bits, 3>& operands);

/// Op::cast.
Bits convert(Bits value, DType from, DType to);

/// Whether `to` holds the value: exactly if it is an integer type, and after rounding if it is a float.
bool fits(Bits value, DType from, DType to);

/// The least and the greatest value; the infinities for a float.
Bits lowest(DType type);
Bits highest(DType type);

Bits read_element(DType type, const std::byte* elements, std::int64_t position);
void write_element(DType type, std::byte* elements, std::int64_t position, Bits value);

/// The shortest text that reads back as the value.
std::string format_scalar(DType type, Bits value);

}  // namespace weft::ir
