// How a stage's axes are laid onto vector lanes and registers.
#pragma once

#include "compile/plan.hpp"
#include "cpu/codegen/target.hpp"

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
  bool has_loops = false;
};

Layout choose_layout(const ir::Program& program, const compiler::Stage& stage, const Target& target);

}  // namespace weft::cpu
