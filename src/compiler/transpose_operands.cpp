#include "compiler/transpose_operands.hpp"

#include <algorithm>
#include <map>

#include "compiler/accesses.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

using ir::Expr;

template <class T>
std::vector<T> with_last(std::vector<T> items, std::size_t which) {
  const auto moved = items.begin() + static_cast<std::ptrdiff_t>(which);
  std::rotate(moved, moved + 1, items.end());
  return items;
}

class Transposer {
 public:
  Transposer(ir::Program& program, const Kernel& kernel) : program_(program), graph_(program.graph), kernel_(kernel) {}

  void redirect(Stage& stage) {
    const ir::AxisSet axes = long_axes(graph_, stage.shape);
    const std::vector<Expr> loops = ir::find_all(graph_, stage.values, ir::Op::loop);
    if (axes == 0 || loops.empty()) return;
    stage.values =
        ir::rewrite(graph_, graph_, stage.values, [&](Expr old, std::span<const Expr> position) -> std::optional<Expr> {
          const ir::Node& node = graph_[old];
          if (node.op != ir::Op::load || !is_reused(node, axes, loops)) return std::nullopt;
          const std::optional<std::size_t> column = column_of(old, innermost(axes));
          if (!column) return std::nullopt;
          return program_.load(copy_of(node.array(), *column),
                               with_last<Expr>({position.begin(), position.end()}, *column));
        });
  }

  std::vector<Kernel> take_kernels() { return std::move(kernels_); }

 private:
  // Whether the load is in a loop, and is invariant along a long axis or in an enclosing loop.
  bool is_reused(const ir::Node& load, ir::AxisSet axes, const std::vector<Expr>& loops) const {
    const auto is_inside = [&](Expr counter) { return std::ranges::binary_search(load.loops, counter); };
    const auto is_run_again = [&](Expr loop) {
      return is_inside(graph_[loop].counter()) && !std::ranges::all_of(graph_[loop].loops, is_inside);
    };
    return !load.loops.empty() && ((axes & ~load.axes) != 0 || std::ranges::any_of(loops, is_run_again));
  }

  // The axis of a stored array that follows the stage's axis, if a long axis comes after it.
  std::optional<std::size_t> column_of(Expr load, int stage_axis) {
    const ir::ArrayId array = graph_[load].array();
    if (graph_[load].has_edges() || is_staged(kernel_, array)) return std::nullopt;
    const std::vector<Window> windows = windows_of(graph_, load);
    const auto follower = std::ranges::find(windows, stage_axis, &Window::axis);
    const auto axis = static_cast<std::size_t>(follower - windows.begin());
    const bool is_column = follower != windows.end() && long_axes(graph_, program_[array].shape) >> axis > 1;
    return is_column ? std::optional(axis) : std::nullopt;
  }

  ir::ArrayId copy_of(ir::ArrayId array, std::size_t axis) {
    const auto [entry, is_new] = copies_.try_emplace({array, axis});
    if (!is_new) return entry->second;
    const ir::Shape shape = with_last(program_[array].shape, axis);
    std::vector<Expr> position = program_.identity(shape);
    std::rotate(position.begin() + static_cast<std::ptrdiff_t>(axis), position.end() - 1, position.end());
    Stage stage = whole_stage(graph_, shape);
    stage.values = {program_.load(array, std::move(position))};
    stage.results = program_.define_map(stage.values, shape);
    kernels_.push_back({{}, {stage}, stage.results});
    return entry->second = stage.results[0];
  }

  ir::Program& program_;
  ir::Graph& graph_;
  const Kernel& kernel_;
  std::map<std::pair<ir::ArrayId, std::size_t>, ir::ArrayId> copies_;
  std::vector<Kernel> kernels_;
};

}  // namespace

std::vector<Kernel> transpose_operands(ir::Program& program, Kernel& kernel) {
  Transposer transposer(program, kernel);
  for (Stage& stage : kernel.stages) transposer.redirect(stage);
  return transposer.take_kernels();
}

}  // namespace weft::compiler
