// The Schedule: how a CPU runs each kernel of a Plan. The cost model chooses it, and no choice changes a result.
//
// It is made before any size is known. So it gives the rule for a tile or a band, and a launch fits that to its shape.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "ir/index/window.hpp"
#include "ir/interpreter.hpp"

namespace weft::compiler {

/// One iteration of a stage's innermost loop computes a block: `rows` positions along the row axis, by `vectors`
/// vectors of `lanes` positions along the lane axis, by every position of the unrolled axes. The block's elements share
/// their loads and whatever else they have in common, and give the processor independent chains of work.
struct Layout {
  static constexpr int none = ir::Window::no_axis;

  int lane_axis = none;
  int row_axis = none;
  ir::AxisSet unrolled = 0;
  /// The axes from this one to the lane axis may be run as one long lane axis, where memory is dense across them.
  int merge_from = none;
  int lanes = 1;
  int vectors = 1;
  int rows = 1;
  /// Rows per block at the end of a row, where leftover lanes go one vector at a time. In a loop, a single vector would
  /// stall on its own previous result.
  int tail_rows = 1;
  /// For the same reason, if over a quarter of a block is left, the last block moves back to fit, and repeats some
  /// lanes.
  bool repeats_lanes = false;

  /// If set, the stage does not store its values, but adds each to the float64 total of its lane in its leaf (see
  /// ir/reduction.hpp). Along this axis the result then has `row_lanes` totals for each leaf if it is the lane axis,
  /// and otherwise one. A box must begin at a leaf.
  int summed_axis = none;

  /// How far ahead of its loads along memory the stage prefetches, if at all.
  int prefetch_bytes = 0;
  /// In a loop, `rsqrt` and guards against zero run without care for special values, for so many iterations at a time.
  /// A stretch that ends in NaN is run again with that care. With 0, the stage has no loop.
  int speculated_iterations = 0;

  /// A block's extent along an axis. The lanes lie along the last long axis, or along short axes merged with it.
  int granule(int axis, ir::AxisSet long_axes) const {
    return long_axes >> axis == 1 ? lanes * vectors : axis == row_axis ? std::max(rows, tail_rows) : 1;
  }
};

/// Where the values of a kernel's last stage go.
enum class Outflow : std::uint8_t {
  to_memory,
  to_cache,   // To scratch, from which a reduction or an update takes them at once.
  to_totals,  // The stage sums them (see Layout).
};

/// The tiles that threads share out. Each begins at its least size, and grows along memory first.
struct Tiles {
  Outflow outflow = Outflow::to_memory;
  ir::Point least{};    // For each axis of the last stage.
  ir::Point granule{};  // Of which a size is a multiple.
  std::int64_t elements = 0;
  std::int64_t totals = 0;  // The most that a stage that sums may keep.

  /// The rows beyond its own that a tile reads. With those, its rows may have `window_elements`.
  ir::Point rows_read_again{};
  std::int64_t window_elements = 0;
  bool is_transposed = false;  // If so, the rows stay short.
  /// Tiles follow one another down the outer axes, since each then reads rows that the last has left in the cache.
  bool column_major = false;

  /// From this size on, the results are written past the caches.
  std::int64_t streamed_bytes = 0;
};

/// Consecutive kernels that work row by row, as a softmax does. A thread takes a band of the rows through all of them,
/// so that only the first reads memory.
struct Band {
  std::size_t kernels = 0;
  ir::Shape rows;                       // The leading axes that all their shapes have. Short ones are not cut.
  std::vector<ir::ArrayId> contracted;  // Results that only they read, of which a thread holds one band.
  std::vector<ir::ArrayId> passing;     // All the arrays of which a band touches its own rows.
  std::int64_t bytes = 0;               // Of those, in one band.
};

struct KernelSchedule {
  std::vector<Layout> layouts;  // By stage.
  Tiles tiles{};
  std::optional<Band> band{};  // That it begins.
  /// Operands whose memory its one result may share: each element is read once, by the element that replaces it.
  std::vector<ir::ArrayId> overwritable{};
};

/// Launches over large arrays advance together, a few rows at a time, and so do the steps of a time loop.
struct Wavefronts {
  std::int64_t step_bytes = 0;    // What they touch in one advance. A smaller result begins no wavefront.
  std::int64_t cached_bytes = 0;  // Launches that touch no more than this in all run one after another.
};

struct Schedule {
  std::vector<KernelSchedule> kernels;  // None unless the plan is for a CPU.
  Wavefronts wavefronts{};
};

}  // namespace weft::compiler
