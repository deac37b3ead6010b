// Positions along one axis.
#pragma once

#include <algorithm>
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

/// It is empty if they do not meet.
inline Range intersection(Range a, Range b) {
  const std::int64_t begin = std::max(a.begin, b.begin);
  return {begin, std::max(begin, std::min(a.end, b.end))};
}

inline Range hull(Range a, Range b) { return {std::min(a.begin, b.begin), std::max(a.end, b.end)}; }

}  // namespace weft::runtime
