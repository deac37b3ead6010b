// What a read beyond the end of an axis gives.
#pragma once

#include <cstdint>

namespace weft {

/// For an axis that holds a b c. Every rule holds at any distance from the array.
enum class Edge : std::uint8_t {
  clamp,   // a a | a b c | c c
  wrap,    // b c | a b c | a b
  mirror,  // c b | a b c | b a
  zero,    // 0 0 | a b c | 0 0
};

}  // namespace weft
