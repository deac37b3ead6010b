#include "base/dtype.hpp"

#include <algorithm>
#include <array>

namespace weft {
namespace {

constexpr std::array<std::string_view, 13> names{"bool",    "int8",      "int16",     "int32",  "int64",
                                                 "uint8",   "uint16",    "uint32",    "uint64", "float32",
                                                 "float64", "complex64", "complex128"};

}  // namespace

std::string_view name_of(DType type) { return names.at(static_cast<std::size_t>(type)); }

std::optional<DType> parse_dtype(std::string_view name) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<DType>(found - names.begin());
}

}  // namespace weft
