#include "compiler/schedule/choose_layout.hpp"

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "compiler/cost_model.hpp"
#include "compiler/measure.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

using ir::AxisSet;
using ir::Expr;
using ir::Op;

AxisSet below(int axis) { return axis < 0 ? 0 : ir::axis_bit(axis) - 1; }

class LayoutChooser {
 public:
  LayoutChooser(const ir::Program& program, const Stage& stage, const Processor& processor)
      : program_(program),
        graph_(program.graph),
        stage_(stage),
        processor_(processor),
        size_(std::max<std::int64_t>(code_size(graph_, stage.values), 1)),
        long_(long_axes(graph_, stage.shape)),
        real_(real_axes(stage.shape)) {
    survey();
  }

  /// `reduce` is the reduction that takes the stage's values, if there is one.
  Layout choose(const ir::Reduce* reduce) {
    layout_.unrolled = below(static_cast<int>(stage_.shape.size())) & ~real_;
    if (carried_ > 0) layout_.speculated_iterations = cost::speculated_iterations;
    if (real_ == 0) return layout_;
    layout_.lanes = processor_.vector_bits / (8 * (has_float32_ ? 4 : widest_));
    if (reduce != nullptr) layout_.prefetch_bytes = cost::prefetch_along_rows;
    if (reduce != nullptr && try_to_sum(*reduce)) return layout_;
    choose_lane_axis();
    // A short axis whose index picks between values, as in a stack, is unrolled so that the choice folds away.
    for (int axis = 0; axis < innermost(long_); ++axis) {
      if ((used_as_value_ & real_ & ~long_ & ir::axis_bit(axis)) != 0) try_to_unroll(ir::axis_bit(axis));
    }
    if (long_ != 0) carried_ > 0 ? choose_block_for_loops() : choose_block_for_stencil();
    layout_.merge_from = layout_.lane_axis;
    while (can_merge(layout_.merge_from) && previous(layout_.merge_from) > layout_.row_axis) {
      layout_.merge_from = previous(layout_.merge_from);
    }
    return layout_;
  }

 private:
  AxisSet real_axes(const ir::Shape& shape) const {
    AxisSet axes = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (graph_.as_integer(shape[axis]) != 1) axes |= ir::axis_bit(axis);
    }
    return axes;
  }

  int previous(int axis) const { return innermost(real_ & below(axis)); }

  // Finds the axes whose index is used other than as an array offset, and the element types that set the lane count.
  void survey() {
    std::vector<Expr> pending = stage_.values;
    for (const Access& access : stage_.accesses) {
      for (const Expr load : access.loads) {
        for (std::size_t axis = 0; axis < access.windows.size(); ++axis) {
          if (!access.windows[axis].bounded) pending.push_back(graph_[load].operands[axis]);
        }
      }
    }
    std::unordered_set<Expr> seen;
    while (!pending.empty()) {
      const Expr expr = pending.back();
      const ir::Node& node = graph_[expr];
      pending.pop_back();
      if (!seen.insert(expr).second) continue;
      if (node.op == Op::index) used_as_value_ |= node.axes;
      if (node.op == Op::loop) carried_ = std::max(carried_, static_cast<int>(node.slots()));
      if (node.axes != 0) widest_ = std::max(widest_, static_cast<int>(size_of(node.type)));
      has_float32_ = has_float32_ || (node.axes != 0 && node.type == DType::float32);
      if (node.op != Op::load) pending.insert(pending.end(), node.operands.begin(), node.operands.end());
    }
    for (const Expr value : stage_.values) widest_ = std::max(widest_, static_cast<int>(size_of(graph_[value].type)));
  }

  // To pass cheap values through a tile of scratch would take most of the time. Several rows at once keep more loads
  // in flight, and share a vector that they are multiplied by, or a total.
  bool try_to_sum(const ir::Reduce& reduce) {
    const AxisSet removed = real_ & (ir::axis_bit(reduce.end_axis) - ir::axis_bit(reduce.first_axis));
    const int summed = innermost(removed);
    const int last = innermost(real_);
    const bool is_float_sum = reduce.kind == ir::Reduction::sum && is_float(program_[reduce.source].type);
    const bool fills_lanes = last == innermost(long_) || previous(last) == summed;
    const auto is_padded = [](const Access& access) {  // The borders would be added out of their order.
      return std::ranges::any_of(access.windows, [](const Window& window) { return window.edge.has_value(); });
    };
    if (!is_float_sum || std::popcount(removed) != 1 || (removed & long_) == 0 || summed != reduce.end_axis - 1 ||
        !fills_lanes || carried_ > 0 || size_ > cost::max_summed_size ||
        std::ranges::any_of(stage_.accesses, is_padded))
      return false;
    layout_.summed_axis = summed;
    if (summed != last) layout_.prefetch_bytes = cost::prefetch_down_columns;
    layout_.merge_from = layout_.lane_axis = last;
    layout_.row_axis = summed == last ? previous(last) : summed;
    layout_.vectors = summed == last ? fit(4, 2 * cost::max_summed_size) : 1;
    if (layout_.row_axis != Layout::none)
      layout_.rows = fit(summed == last ? 2 : 8, cost::max_summed_size / layout_.vectors);
    return true;
  }

  // Short axes after the last long one would waste most lanes. They are merged with it or, failing that, unrolled.
  void choose_lane_axis() {
    layout_.lane_axis = innermost(real_);
    int merged = layout_.lane_axis;
    while (merged > innermost(long_) && can_merge(merged)) merged = previous(merged);
    if (long_ != 0 && merged > innermost(long_) && try_to_unroll(real_ & ~below(innermost(long_) + 1))) {
      layout_.lane_axis = innermost(long_);
    }
  }

  bool try_to_unroll(AxisSet axes) {
    std::int64_t copies = 1;
    for (std::size_t axis = 0; axis < stage_.shape.size(); ++axis) {
      if ((axes & ir::axis_bit(axis)) != 0) copies *= graph_.as_integer(stage_.shape[axis]).value_or(1);
    }
    // What does not depend on the axes is shared by the copies.
    const auto is_copied = [&](Expr expr) { return (graph_[expr].axes & axes) != 0; };
    const std::vector<Expr> nodes = ir::post_order(graph_, stage_.values);
    const bool copies_a_loop =
        std::ranges::any_of(nodes, [&](Expr expr) { return graph_[expr].op == Op::loop && is_copied(expr); });
    const std::int64_t size =
        copies_a_loop ? size_ * copies : size_ + (copies - 1) * std::ranges::count_if(nodes, is_copied);
    if (copies == 0 || copies > 64 || size > 2 * cost::max_block_size) return false;
    size_ = size;
    layout_.unrolled |= axes;
    return true;
  }

  // Whether every array is read so that this axis and the one before it can be treated as a single axis.
  bool can_merge(int inner) const {
    const int outer = previous(inner);
    if (outer < 0) return false;
    const AxisSet both = ir::axis_bit(outer) | ir::axis_bit(inner);
    if (((used_as_value_ | layout_.unrolled) & both) != 0) return false;
    return std::ranges::all_of(stage_.accesses, [&](const Access& access) {
      const auto follows = [&](const Window& window) { return window.axis == outer || window.axis == inner; };
      const auto first = std::ranges::find_if(access.windows, follows);
      if (first == access.windows.end()) return true;
      const ir::Shape& shape = program_[access.array].shape;
      const auto second = std::find_if(first + 1, access.windows.end(), follows);
      const auto at = static_cast<int>(second - access.windows.begin());
      return std::ranges::count_if(access.windows, follows) == 2 && first->axis == outer && second->axis == inner &&
             first->scale == 1 && second->scale == 1 && !second->edge && shape[at] == stage_.shape[inner] &&
             innermost(real_axes(shape) & below(at)) == first - access.windows.begin();
    });
  }

  int outer_long_axis() const { return innermost(long_ & below(innermost(long_))); }

  int fit(int wanted, std::int64_t budget) const {
    return static_cast<int>(
        std::bit_floor(static_cast<std::uint64_t>(std::clamp<std::int64_t>(budget / size_, 1, wanted))));
  }

  // The block is sized so that its carried values stay in registers. Several rows pay off where they share vector
  // loads, as in a matrix product; otherwise one long row needs the least scalar work.
  void choose_block_for_loops() {
    const auto block_in = [&](int registers) {
      return fit(std::max(registers / carried_, 1), cost::max_block_size / 2);
    };
    layout_.vectors = std::min(block_in(processor_.vector_registers * 3 / 8), processor_.vector_registers / 4);
    layout_.repeats_lanes = outer_long_axis() == Layout::none && layout_.vectors >= 4;
    if (outer_long_axis() == Layout::none || layout_.vectors < 2) return;
    layout_.row_axis = outer_long_axis();
    layout_.tail_rows = std::min(layout_.vectors, 4);
    const auto is_shared = [&](const Access& access) {
      const AxisSet axes = graph_[access.loads[0]].axes;
      return !graph_[access.loads[0]].loops.empty() && (axes & ir::axis_bit(innermost(long_))) != 0 &&
             (axes & ir::axis_bit(layout_.row_axis)) == 0;
    };
    if (std::ranges::any_of(stage_.accesses, is_shared)) {
      layout_.rows = layout_.tail_rows;
      layout_.vectors = block_in(processor_.vector_registers / 2) / layout_.rows;
    }
  }

  // Rows that read the same rows of an array share those loads.
  void choose_block_for_stencil() {
    std::int64_t span = 0;
    for (const Access& access : stage_.accesses) {
      for (const Window& window : access.windows) {
        if (window.axis == Window::no_axis || window.axis != outer_long_axis()) continue;
        span = std::max(span, graph_.as_integer(window.high).value_or(0) - graph_.as_integer(window.low).value_or(0));
      }
    }
    const int most = processor_.vector_registers / (span >= 4 ? 4 : 8) / static_cast<int>(stage_.values.size());
    layout_.rows = span > 0 ? fit(std::max(most, 1), cost::max_block_size) : 1;
    if (layout_.rows > 1) {
      layout_.row_axis = outer_long_axis();
      // A tall window's rows may map to one cache set and evict each other, so use a whole cache line at a time.
      if (span >= processor_.first_cache_ways && layout_.rows == 4 && processor_.vector_bits / 8 < cost::cache_line &&
          fit(16, cost::max_block_size) == 16) {
        layout_.rows = 6;
        layout_.vectors = 2;
      }
    } else {
      layout_.vectors = fit(4, cost::max_block_size * 2 / 3);
    }
  }

  const ir::Program& program_;
  const ir::Graph& graph_;
  const Stage& stage_;
  const Processor& processor_;
  std::int64_t size_;
  AxisSet long_;
  AxisSet real_;  // The axes whose extent is not 1.
  AxisSet used_as_value_ = 0;
  int carried_ = 0;
  int widest_ = 1;
  bool has_float32_ = false;
  Layout layout_;
};

}  // namespace

Layout choose_layout(const ir::Program& program, const Kernel& kernel, std::size_t stage, const Processor& processor) {
  const bool is_last = stage + 1 == kernel.stages.size();
  return LayoutChooser(program, kernel.stages[stage], processor)
      .choose(is_last ? std::get_if<ir::Reduce>(&kernel.collective) : nullptr);
}

}  // namespace weft::compiler
