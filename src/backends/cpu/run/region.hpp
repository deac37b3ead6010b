// Parts of arrays: boxes, and the arcs of an axis that a tile needs.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/interpreter.hpp"

namespace weft::cpu {

using ir::Point;

/// The positions from `begin` up to, but not including, `end`.
struct Span {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t length() const { return std::max<std::int64_t>(end - begin, 0); }
  bool operator==(const Span&) const = default;
};

using Box = std::array<Span, ir::max_rank>;

inline Span intersect(Span a, Span b) { return {std::max(a.begin, b.begin), std::min(a.end, b.end)}; }

/// The shortest span that holds both.
inline Span hull(Span a, Span b) {
  return a.length() == 0 ? b : b.length() == 0 ? a : Span{std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

/// Long rows of a staged array are widened, so that they begin and end on a multiple of this.
constexpr std::int64_t staged_row_alignment = 16;

/// For a positive divisor.
constexpr std::int64_t floor_divide(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr std::int64_t ceil_divide(std::int64_t value, std::int64_t divisor) { return -floor_divide(-value, divisor); }
constexpr std::int64_t round_up(std::int64_t value, std::int64_t step) { return ceil_divide(value, step) * step; }

/// Adds to `spans` the elements that reads at the positions of `window` get under the rule.
/// With no rule, positions outside the axis are not read.
void add_elements_read(Span window, std::optional<Edge> edge, std::int64_t extent, std::vector<Span>& spans);

/// The shortest arc of the axis, taken as a circle, that covers the spans, which it sorts. Where the arc passes the end
/// of the axis, `end` is greater than the extent. This is what lets a tile at one end wrap round to the other.
Span covering_arc(std::vector<Span>& spans, std::int64_t extent);

/// An arc's part up to the end of the axis, and its part from the start; the second is often empty.
inline std::array<Span, 2> pieces_of(Span arc, std::int64_t extent) {
  return {Span{arc.begin, std::min(arc.end, extent)}, Span{0, arc.end - extent}};
}

/// The memory of an array, or of an arc of it on each axis.
struct Held {
  std::byte* data = nullptr;
  Point start{};
  Point strides{};  // In elements.

  /// Where along the axis the position is kept.
  std::int64_t place_of(std::size_t axis, std::int64_t position, std::int64_t extent) const {
    return position - start[axis] + (position < start[axis] ? extent : 0);
  }
};

/// Row-major strides.
Point dense_strides(const Point& extents, std::size_t rank);

}  // namespace weft::cpu
