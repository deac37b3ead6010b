// Whether a kernel can be run in ranges, and how their results come together.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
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

/// How a kernel is cut along one axis of its iteration space.
///
/// The stages all compute a range and `halo` more to each side, as though the arrays ended there. What that makes wrong
/// lies within the halo, and is thrown away.
struct Cut {
  static constexpr int no_axis = -1;

  int axis = no_axis;
  int result_axis = no_axis;      // None if the kernel removes the axis.
  std::vector<int> stage_axes{};  // Of each stage, the axis that follows it.
  std::int64_t halo = 0;
  bool is_periodic = false;        // Whether the halo goes round the ends.
  bool has_other_extents = false;  // Whether a stage's length differs from the last's, which widens the halo.
};

/// The shape of the last stage, of a product, or of another collective's source.
ir::Shape iteration_space(const ir::Program& program, const compiler::Kernel& kernel);

/// The cut, or why the stages do not allow it. Whether the collective does is for the caller to know.
std::variant<Cut, std::string> cut_along(const ir::Program& program, const compiler::Kernel& kernel, int axis);

/// Whether values from those arrays control a loop or a gather, so that wrong ones could hang or read out of bounds.
bool is_steered(const ir::Graph& graph, const compiler::Kernel& kernel, const std::function<bool(ir::ArrayId)>& by);

/// The cut along the work axis, which a run in chunks takes in ranges.
struct Split : Cut {
  Join join = Join::none;
  std::string reason{};  // Why it runs whole.
  ir::Shape space{};

  ir::Expr extent() const { return space[axis]; }
};

Split find_split(const ir::Program& program, const compiler::Kernel& kernel);

/// Whether the result is complete range by range along its first axis, and no later step reads it.
bool leaves_in_order(const compiler::Plan& plan, ir::ArrayId result, const Split& split);

}  // namespace weft::runtime
