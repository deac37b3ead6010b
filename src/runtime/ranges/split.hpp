// Whether a kernel can be run in ranges, and how their results come together.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/plan.hpp"

namespace weft::runtime {

enum class Join : std::uint8_t {
  none,          // The kernel runs whole.
  in_order,      // Each range gives the same range of the results.
  by_reduction,  // Each gives a partial result, and their order does not matter.
  by_subtrees,   // Each is a subtree of a float sum or product (see ir/reduction.hpp), and gives its total.
  by_appending,  // Each gives as many elements as it finds.
};

/// The stages of a kernel all compute a range and `halo` more to each side, as though the arrays ended there. What that
/// makes wrong lies within the halo, and is thrown away.
struct Split {
  static constexpr int no_axis = -1;

  Join join = Join::none;
  std::string reason{};  // Why it runs whole.
  ir::Shape space{};     // The iteration space: the shape of the last stage, a product, or another's source.
  int axis = no_axis;    // The work axis: the axis of `space` that is cut into ranges.
  int result_axis = no_axis;
  std::vector<int> stage_axes{};  // Of each stage, the axis that follows the work axis.
  std::int64_t halo = 0;
  bool is_periodic = false;  // Whether the halo goes round the ends.

  ir::Expr extent() const { return space[axis]; }
};

Split find_split(const ir::Program& program, const compiler::Kernel& kernel);

/// Whether the result is complete range by range along its first axis, and no later step reads it.
bool leaves_in_order(const compiler::Plan& plan, ir::ArrayId result, const Split& split);

}  // namespace weft::runtime
