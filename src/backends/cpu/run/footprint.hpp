// The memory that some rows of a launch touch.
#pragma once

#include <span>
#include <vector>

#include "backends/cpu/run/geometry.hpp"

namespace weft::cpu {

/// A stretch of one array's memory. Arrays may overlap, as a shard and some of its rows do.
struct Touch {
  const std::byte* array;
  Span addresses;
  bool writes;
  std::int64_t row_bytes = 0;
};

inline Touch touch_of(const std::byte* array, std::int64_t bytes, bool writes) {
  const auto address = reinterpret_cast<std::intptr_t>(array);
  return {array, {address, address + bytes}, writes};
}

/// What some launches read and write: at least that, as one stretch for the reads of an array and one for the writes.
class Footprints {
 public:
  void add(std::span<const Touch> touches);
  /// Whether the order of these and of the others matters.
  bool conflict_with(std::span<const Touch> others) const;
  std::int64_t bytes() const;

 private:
  std::vector<Touch> hulls_;
};

/// Whether the kernel is a Map or an Update with stages, whose rows can be computed a few at a time.
bool can_go_by_rows(const Geometry& geometry);

/// For such a launch, and a span of its first axis that is not empty: at least all that those rows read and write.
/// More rows never touch less.
std::vector<Touch> footprint_of(const Geometry& geometry, Span rows);

}  // namespace weft::cpu
