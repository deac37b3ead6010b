// Cutting a launch into tiles. The cut depends on the shapes alone, never on the threads.
#pragma once

#include <array>

#include "backends/cpu/run/geometry.hpp"

namespace weft::cpu {

struct Tiling {
  std::size_t rank = 0;
  Point extents{};
  Point sizes{};
  Point counts{};
  /// Tiles follow one another down the outer axes, since each then reads rows that the last has left in the cache.
  bool column_major = false;

  /// The number of tiles across some axes.
  std::int64_t count(ir::AxisSet axes = ~0U) const;
  /// Sets the given axes of the box to tile `number`, counting tiles over those axes only.
  void place(std::int64_t number, Box& box, ir::AxisSet axes = ~0U) const;
};

/// Where the last stage's values go.
enum class Outflow : std::uint8_t {
  to_memory,
  to_cache,   // To scratch, from which they are read at once.
  to_totals,  // The stage sums them (see Layout).
};

/// The launch must not be empty.
Tiling choose_tiling(const Geometry& geometry, Outflow outflow);

}  // namespace weft::cpu
