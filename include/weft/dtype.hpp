// The element types of arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace weft {

enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float32,
  float64,
  complex64,  // A real and an imaginary float32, side by side.
  complex128,
};

/// NumPy's name for the type: "bool", "uint8", "float32" and so on.
std::string_view name_of(DType type);

/// Bytes per element. A boolean is one byte that holds 0 or 1.
constexpr std::size_t size_of(DType type) {
  switch (type) {
    case DType::boolean:
    case DType::int8:
    case DType::uint8: return 1;
    case DType::int16:
    case DType::uint16: return 2;
    case DType::int32:
    case DType::uint32:
    case DType::float32: return 4;
    case DType::complex128: return 16;
    default: return 8;
  }
}

constexpr bool is_float(DType type) { return type == DType::float32 || type == DType::float64; }
constexpr bool is_complex(DType type) { return type == DType::complex64 || type == DType::complex128; }
constexpr bool is_signed_integer(DType type) { return type >= DType::int8 && type <= DType::int64; }
constexpr bool is_unsigned_integer(DType type) { return type >= DType::uint8 && type <= DType::uint64; }
constexpr bool is_integer(DType type) { return is_signed_integer(type) || is_unsigned_integer(type); }

/// The type of a complex type's two parts. Any other type is its own.
constexpr DType part_of(DType type) {
  return type == DType::complex64 ? DType::float32 : type == DType::complex128 ? DType::float64 : type;
}
constexpr DType complex_of(DType part) { return part == DType::float32 ? DType::complex64 : DType::complex128; }

/// A real C++ type that an array can hold.
template <class T>
concept Number = std::is_arithmetic_v<T> && !std::is_same_v<std::remove_cv_t<T>, long double> && sizeof(T) <= 8;

/// `std::complex<float>` or `std::complex<double>`, known by its members so that no user pays for <complex>.
template <class T>
concept ComplexNumber = requires(const T& z) {
  requires std::is_floating_point_v<typename T::value_type> && Number<typename T::value_type>;
  requires sizeof(T) == 2 * sizeof(typename T::value_type);
  z.real();
  z.imag();
};

template <class T>
concept Element = Number<T> || ComplexNumber<T>;

template <Element T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<std::remove_cv_t<T>, bool>) {
    return DType::boolean;
  } else if constexpr (ComplexNumber<T>) {
    return sizeof(T) == 8 ? DType::complex64 : DType::complex128;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? DType::float32 : DType::float64;
  } else if constexpr (std::is_signed_v<T>) {
    return sizeof(T) == 1 ? DType::int8 : sizeof(T) == 2 ? DType::int16 : sizeof(T) == 4 ? DType::int32 : DType::int64;
  } else {
    return sizeof(T) == 1   ? DType::uint8
           : sizeof(T) == 2 ? DType::uint16
           : sizeof(T) == 4 ? DType::uint32
                            : DType::uint64;
  }
}

}  // namespace weft
