#include "runtime/ranges/split.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "ir/guard.hpp"
#include "ir/reduction.hpp"
#include "ir/traverse.hpp"

namespace weft::runtime {
namespace {

using compiler::Kernel;
using compiler::Stage;
using compiler::Window;
using ir::Expr;
using ir::Op;

// A kernel that is known to cost less than this is not worth a range's overhead.
constexpr double least_cost = 1 << 14;

class Splitter {
 public:
  Splitter(const ir::Program& program, const Kernel& kernel)
      : program_(program), graph_(program.graph), kernel_(kernel) {
    split_.space = iteration_space(program, kernel);
  }

  Split run() {
    split_.reason = std::visit([&](const auto& collective) { return place(collective); }, kernel_.collective);
    if (split_.reason.empty() && is_small()) split_.reason = "it is small";
    if (!split_.reason.empty()) return {{}, Join::none, split_.reason, split_.space};
    const std::variant<Cut, std::string> cut = cut_along(program_, kernel_, split_.axis);
    if (const auto* reason = std::get_if<std::string>(&cut)) return {{}, Join::none, *reason, split_.space};
    return {std::get<Cut>(cut), split_.join, "", split_.space};
  }

 private:
  // These choose the work axis and return "", or else return the reason why the kernel cannot be split.
  std::string along_first_of(ir::AxisSet allowed, const char* otherwise) {
    const ir::AxisSet axes = compiler::long_axes(graph_, split_.space);
    if ((axes & allowed) == 0) return axes == 0 ? "it is small" : otherwise;
    split_.join = Join::in_order;
    split_.axis = std::countr_zero(axes & allowed);
    return "";
  }
  ir::AxisSet all_but_last(std::size_t count) const { return ir::axis_bit(split_.space.size() - count) - 1; }

  std::string place(std::monostate /*map*/) { return along_first_of(~0U, ""); }
  std::string place(const ir::Contract& /*contract*/) { return along_first_of(~0U, ""); }
  std::string place(const ir::NthElement& /*nth*/) {
    return along_first_of(all_but_last(1), "a selection takes all of a row");
  }
  std::string place(const ir::Sort& /*sort*/) { return along_first_of(all_but_last(1), "a sort takes all of a row"); }
  std::string place(const ir::Fourier& /*fourier*/) {
    return along_first_of(all_but_last(2), "a transform takes all of a row");
  }
  static std::string place(const ir::Scatter& /*scatter*/) { return "a scatter may write anywhere"; }
  static std::string place(const ir::Segmented& /*segmented*/) { return "its segments may lie anywhere"; }
  static std::string place(const ir::Update& /*update*/) { return "an update is made in place"; }
  static std::string place(const ir::UpdateAt& /*update*/) { return "an update is made in place"; }
  static std::string place(const ir::Native& /*native*/) { return "it runs as written"; }

  std::string place(const ir::Scan& scan) {
    return along_first_of(~ir::axis_bit(scan.axis), "a scan takes all of a row");
  }

  std::string place(const ir::Compact& /*compact*/) {
    std::string reason = along_first_of(~0U, "");
    split_.join = Join::by_appending;
    return reason;
  }

  std::string place(const ir::Reduce& reduce) {
    const ir::AxisSet removed = ir::axis_bit(reduce.end_axis) - ir::axis_bit(reduce.first_axis);
    const bool is_ordered = ir::depends_on_order(reduce.kind, program_[reduce.source].type);
    std::string reason =
        is_ordered ? along_first_of(~removed | ir::axis_bit(ir::outermost_axis(program_, reduce)),
                                    "the first axis of a sum or product of floats is short")
                   : along_first_of(ir::gives_position(reduce.kind) ? ~removed : ~0U, "a search takes all of a row");
    if (split_.axis >= reduce.first_axis && split_.axis < reduce.end_axis)
      split_.join = is_ordered ? Join::by_subtrees : Join::by_reduction;
    return reason;
  }

  bool is_small() const {
    const auto known = [&](Expr size) { return static_cast<double>(graph_.as_integer(size).value_or(least_cost)); };
    double cost = 1;
    for (const Stage& stage : kernel_.stages) cost += known(stage.work);
    for (const Expr extent : split_.space) cost *= known(extent);
    return cost < least_cost;
  }

  const ir::Program& program_;
  const ir::Graph& graph_;
  const Kernel& kernel_;
  Split split_;
};

class StageFollower {
 public:
  StageFollower(const ir::Program& program, const Kernel& kernel, Cut& cut)
      : graph_(program.graph), kernel_(kernel), cut_(cut), halos_(kernel.stages.size()) {}

  // Completes the cut, or gives the reason why it cannot be made.
  std::string run() {
    for (const Stage& stage : kernel_.stages) {
      const auto halo = std::ranges::find(stage.halo, cut_.axis, &compiler::Halo::tile_axis);
      cut_.stage_axes.push_back(&stage == &kernel_.stages.back() ? cut_.axis
                                : halo != stage.halo.end()       ? static_cast<int>(halo - stage.halo.begin())
                                                                 : Cut::no_axis);
      for (const ir::ArrayId result : stage.results) stage_of_[result] = cut_.stage_axes.size() - 1;
    }
    for (std::size_t stage = kernel_.stages.size(); stage-- > 0;) {
      for (const compiler::Access& access : kernel_.stages[stage].accesses) {
        if (stage_of_.contains(access.array) && !follow(stage, access)) return "its stages do not move together";
      }
      cut_.halo = std::max(cut_.halo, halos_[stage]);
    }
    cut_.is_periodic = edges_.contains(Edge::wrap);
    if (cut_.is_periodic && (edges_.size() > 1 || cut_.has_other_extents)) return "only some of its stages wrap";
    if ((cut_.halo > 0 || cut_.has_other_extents) &&
        is_steered(graph_, kernel_, [&](ir::ArrayId array) { return stage_of_.contains(array); }))
      return "a stencil's results steer a loop or a gather";
    return "";
  }

 private:
  bool follow(std::size_t reader, const compiler::Access& access) {
    const std::size_t source = stage_of_.at(access.array);
    const int axis = cut_.stage_axes[source];
    if (axis == Cut::no_axis) return true;
    const Window& window = access.windows[axis];
    const auto low = window.bounded ? graph_.as_integer(window.low) : std::nullopt;
    const auto high = window.bounded ? graph_.as_integer(window.high) : std::nullopt;
    if (!low || !high || window.scale != 1 || window.axis != cut_.stage_axes[reader]) return false;
    halos_[source] = std::max(halos_[source], halos_[reader] + std::max(std::abs(*low), std::abs(*high)));
    if (window.edge) edges_.insert(*window.edge);
    cut_.has_other_extents =
        cut_.has_other_extents || kernel_.stages[source].shape[axis] != kernel_.stages.back().shape[cut_.axis];
    return true;
  }

  const ir::Graph& graph_;
  const Kernel& kernel_;
  Cut& cut_;
  std::map<ir::ArrayId, std::size_t> stage_of_;
  std::vector<std::int64_t> halos_;
  std::set<Edge> edges_;
};

// Dependencies are not traced through carried values, so any of them may be at fault.
bool steers(const ir::Graph& graph, const ir::Node& loop) {
  return ir::is_guarded(graph, loop) || std::ranges::any_of(ir::post_order(graph, loop.next()), [&](Expr expr) {
           const ir::Node& node = graph[expr];
           return node.op == Op::loop ? ir::is_guarded(graph, node)
                                      : node.op == Op::load && !ir::find_all(graph, node.operands, Op::carried).empty();
         });
}

}  // namespace

ir::Shape iteration_space(const ir::Program& program, const Kernel& kernel) {
  if (!kernel.stages.empty()) return kernel.stages.back().shape;
  if (const auto* scatter = std::get_if<ir::Scatter>(&kernel.collective)) return program[scatter->values].shape;
  const std::vector<ir::ArrayId> sources = sources_of(kernel);
  const bool goes_by_result = sources.empty() || std::holds_alternative<ir::Contract>(kernel.collective);
  return program[goes_by_result ? kernel.results[0] : sources[0]].shape;
}

std::variant<Cut, std::string> cut_along(const ir::Program& program, const Kernel& kernel, int axis) {
  Cut cut{axis, axis};
  if (const auto* reduce = std::get_if<ir::Reduce>(&kernel.collective); reduce != nullptr && axis >= reduce->first_axis)
    cut.result_axis = axis < reduce->end_axis ? Cut::no_axis : axis - (reduce->end_axis - reduce->first_axis);
  if (std::string reason = StageFollower(program, kernel, cut).run(); !reason.empty()) return reason;
  return cut;
}

bool is_steered(const ir::Graph& graph, const Kernel& kernel, const std::function<bool(ir::ArrayId)>& by) {
  return std::ranges::any_of(kernel.stages, [&](const Stage& stage) {
    std::set<Expr> affected;
    for (const Expr expr : ir::post_order(graph, stage.values)) {
      const ir::Node& node = graph[expr];
      const bool is_fed = std::ranges::any_of(node.operands, [&](Expr operand) { return affected.contains(operand); });
      if (is_fed && (node.op == Op::load || (node.op == Op::loop && steers(graph, node)))) return true;
      if (is_fed || (node.op == Op::load && by(node.array()))) affected.insert(expr);
    }
    return false;
  });
}

Split find_split(const ir::Program& program, const Kernel& kernel) { return Splitter(program, kernel).run(); }

bool leaves_in_order(const compiler::Plan& plan, ir::ArrayId result, const Split& split) {
  return split.join == Join::in_order && split.result_axis == 0 &&
         std::ranges::none_of(plan.steps,
                              [&](const compiler::Step& step) { return std::ranges::count(step.reads, result) > 0; });
}

}  // namespace weft::runtime
