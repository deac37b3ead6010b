// The type in which the standard programs compute.
#pragma once

#include "weft/array.hpp"

namespace weft::library {

inline DType working_type(const Array& input) {
  return input.dtype() == DType::float64 ? DType::float64 : DType::float32;
}

}  // namespace weft::library
