// Positions along one axis.
#pragma once

#include <cstdint>

namespace weft::chunks {

struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t length() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

}  // namespace weft::chunks
