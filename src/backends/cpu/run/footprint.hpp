// The memory that some rows of a launch touch.
#pragma once

#include <vector>

#include "backends/cpu/run/geometry.hpp"

namespace weft::cpu {

/// A stretch of one array's memory.
struct Touch {
  const std::byte* array;
  Span bytes;
  bool writes;
};

/// Whether the kernel is a Map or an Update with stages, whose rows can be computed a few at a time.
bool can_go_by_rows(const Geometry& geometry);

/// For such a launch, and a span of its first axis that is not empty: at least all that those rows read and write.
/// More rows never touch less.
std::vector<Touch> footprint_of(const Geometry& geometry, Span rows);

}  // namespace weft::cpu
