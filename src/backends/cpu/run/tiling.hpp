// Fitting the Schedule's tiles to a launch. The cut depends on the shapes alone, never on the threads.
#pragma once

#include "backends/cpu/run/geometry.hpp"
#include "backends/cpu/run/workers.hpp"

namespace weft::cpu {

struct Tiling {
  std::size_t rank = 0;
  Box domain{};
  Point sizes{};
  Point counts{};
  bool column_major = false;

  /// The number of tiles across some axes.
  std::int64_t count(ir::AxisSet axes = ~0U) const;
  /// Sets the given axes of the box to tile `number`, counting tiles over those axes only.
  void place(std::int64_t number, Box& box, ir::AxisSet axes = ~0U) const;
};

/// The launch must not be empty.
Tiling fit_tiles(const Geometry& geometry);

/// Calls `task(k)` for each k below `count`. The tasks together do the launch's work.
template <class Task>
void share_out(const Geometry& geometry, Workers& workers, std::int64_t count, const Task& task) {
  double work = geometry.work * static_cast<double>(geometry.elements);
  if (geometry.rows != nullptr)
    work *= static_cast<double>(geometry.rows->box[0].length()) / static_cast<double>(geometry.root().extents[0]);
  for_each_or_in_turn(geometry.rows != nullptr && geometry.rows->has_one_thread ? nullptr : &workers, count, work,
                      task);
}

}  // namespace weft::cpu
