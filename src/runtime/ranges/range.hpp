// Positions along one axis.
#pragma once

#include <compare>
#include <cstdint>
#include <tuple>

namespace weft::runtime {

struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t length() const { return end - begin; }
  auto operator<=>(const Range&) const = default;

  static auto fields(auto& self) { return std::tie(self.begin, self.end); }
};

}  // namespace weft::runtime
