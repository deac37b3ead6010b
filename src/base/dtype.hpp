// Going from a run-time element type to a C++ type, and from its name to the type.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "weft/dtype.hpp"

namespace weft {

/// The inverse of `name_of`.
std::optional<DType> parse_dtype(std::string_view name);

/// Calls `function(T{})` with the C++ type T of the elements, which must be real.
template <class Function>
decltype(auto) with_type(DType type, Function&& function) {
  switch (type) {
    case DType::boolean: return function(bool{});
    case DType::int8: return function(std::int8_t{});
    case DType::int16: return function(std::int16_t{});
    case DType::int32: return function(std::int32_t{});
    case DType::int64: return function(std::int64_t{});
    case DType::uint8: return function(std::uint8_t{});
    case DType::uint16: return function(std::uint16_t{});
    case DType::uint32: return function(std::uint32_t{});
    case DType::uint64: return function(std::uint64_t{});
    case DType::float32: return function(float{});
    default: return function(double{});
  }
}

}  // namespace weft
