// How a stage's axes are laid onto vector lanes and registers.
#pragma once

#include <algorithm>

#include "backends/cpu/codegen/target.hpp"
#include "compiler/plan.hpp"

namespace weft::cpu {

/// One iteration of a stage's innermost loop computes a block: `rows` positions along the row axis, by `vectors`
/// vectors of `lanes` positions along the lane axis, by every position of the unrolled axes. The block's elements share
/// their loads and whatever else they have in common, and give the processor independent chains of work.
struct Layout {
  static constexpr int none = compiler::Window::no_axis;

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

  /// If set, the stage does not store its values, but adds each to the float64 total of its lane in its leaf (see
  /// ir/reduction.hpp). Along this axis the result then has `row_lanes` totals for each leaf if it is the lane axis,
  /// and otherwise one. A box must begin at a leaf.
  int summed_axis = none;

  /// How far ahead of its loads along memory the stage prefetches, if at all.
  int prefetch_bytes = 0;

  /// A block's extent along an axis. The lanes lie along the last long axis, or along short axes merged with it.
  int granule(int axis, ir::AxisSet long_axes) const {
    return long_axes >> axis == 1 ? lanes * vectors : axis == row_axis ? std::max(rows, tail_rows) : 1;
  }
};

Layout choose_layout(const ir::Program& program, const compiler::Kernel& kernel, std::size_t stage,
                     const Target& target);

}  // namespace weft::cpu
