// One real number of any element type.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "weft/dtype.hpp"

namespace weft {

class Scalar {
 public:
  template <Number T>
  constexpr Scalar(T value) : type_(dtype_of<T>()) {
    if constexpr (std::is_same_v<T, float>) {
      bits_ = std::bit_cast<std::uint32_t>(value);
    } else if constexpr (std::is_same_v<T, double>) {
      bits_ = std::bit_cast<std::uint64_t>(value);
    } else {
      bits_ = static_cast<std::uint64_t>(value);
    }
  }

  constexpr DType dtype() const { return type_; }
  /// An integer widened by its sign, or a float's bit pattern.
  constexpr std::uint64_t bits() const { return bits_; }

 private:
  DType type_;
  std::uint64_t bits_ = 0;
};

}  // namespace weft
