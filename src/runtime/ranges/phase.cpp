#include "runtime/ranges/phase.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "compiler/accesses.hpp"
#include "ir/index/flat.hpp"
#include "ir/index/polynomial.hpp"
#include "ir/reduction.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"
#include "ir/validate.hpp"

namespace weft::runtime {
namespace {

using compiler::Kernel;
using compiler::Stage;
using compiler::Window;
using ir::ArrayId;
using ir::Expr;
using ir::Op;
using ir::Variable;

// Loads share an operand if they move together, so that its part has no wide gap.
struct Group {
  ArrayId array;
  int axis = Split::no_axis;
  bool wraps = false;
  std::optional<std::int64_t> scale{};
  std::map<Expr, std::int64_t> offset{};  // Its terms that are not constant.

  auto operator<=>(const Group&) const = default;
};

class PhaseBuilder {
 public:
  PhaseBuilder(const ir::Program& from, const Kernel& kernel)
      : from_(from), kernel_(kernel), phase_{find_split(from, kernel)} {
    for (const ir::ArrayType& array : from.arrays) extents_.insert(array.shape.begin(), array.shape.end());
    if (split_.join == Join::none) return;
    phase_.origin = parameter("origin");
    phase_.length = parameter("length");
    phase_.first_kept = parameter("first kept");
    phase_.end_kept = parameter("end kept");
  }

  Phase build() {
    for (std::size_t k = 0; k < kernel_.stages.size(); ++k) add_stage(k);
    std::visit(ir::Overloaded{[](std::monostate) {}, [&](const auto& collective) { add_collective(collective); }},
               kernel_.collective);
    for (const ArrayId result : kernel_.results)
      to_.outputs.push_back({fmt::format("result {}", slot(result)), made_.at(result)});
    ir::validate(to_, "make_phase");
    return std::move(phase_);
  }

 private:
  Expr parameter(std::string name, DType type = DType::int64) {
    return to_.declare({Variable::Kind::parameter, std::move(name), type});
  }

  // Turns variables and extents into parameters: an input's extent must be a variable, the same one as in the values.
  std::optional<Expr> import(Expr old) {
    const ir::Node& node = from_.graph[old];
    if (node.op == Op::constant || (node.op != Op::variable && !extents_.contains(old))) return std::nullopt;
    const auto known = std::ranges::find(phase_.imports, old, &Phase::Import::value);
    if (known != phase_.imports.end()) return known->parameter;
    phase_.imports.push_back({parameter(fmt::format("value {}", slot(old)), node.type), old});
    return phase_.imports.back().parameter;
  }

  ir::Shape sizes(std::span<const Expr> old) {
    return ir::rewrite(from_.graph, graph_, old, [&](Expr each, std::span<const Expr>) { return import(each); });
  }

  ir::Shape in_range(const ir::Shape& old, int axis) {
    ir::Shape shape = sizes(old);
    if (axis != Split::no_axis)
      shape[axis] = graph_.add(phase_.length, graph_.sub(shape[axis], sizes(split_.space)[split_.axis]));
    return shape;
  }

  void enter(const ir::Shape& shape, int axis) {
    axis_ = axis;
    space_ = in_range(shape, axis);
    if (axis == Split::no_axis) return;
    unwrapped_ = graph_.add(phase_.origin, graph_.index(axis));
    in_whole_ = split_.is_periodic ? graph_.apply(Op::mod, {unwrapped_, sizes(shape)[axis]}) : unwrapped_;
  }

  std::vector<Expr> copy(std::span<const Expr> roots) {
    return ir::rewrite(from_.graph, graph_, roots,
                       [&](Expr old, std::span<const Expr> operands) -> std::optional<Expr> {
                         const ir::Node& node = from_.graph[old];
                         if (node.op == Op::index && std::cmp_equal(node.payload, axis_)) return in_whole_;
                         return node.op == Op::load ? load(node, {operands.begin(), operands.end()}) : import(old);
                       });
  }

  void add_stage(std::size_t number) {
    const Stage& stage = kernel_.stages[number];
    enter(stage.shape, split_.join != Join::none ? split_.stage_axes[number] : Split::no_axis);
    std::vector<Expr> values = copy(stage.values);
    if (split_.join == Join::by_reduction && number > 0 && number + 1 == kernel_.stages.size()) {
      const DType type = graph_[values[0]].type;
      const Expr is_kept = graph_.apply(Op::bit_and, {graph_.apply(Op::le, {phase_.first_kept, graph_.index(axis_)}),
                                                      graph_.apply(Op::lt, {graph_.index(axis_), phase_.end_kept})});
      values[0] =
          graph_.select(is_kept, values[0],
                        graph_.constant(type, ir::identity_of(std::get<ir::Reduce>(kernel_.collective).kind, type)));
    }
    const std::vector<ArrayId> results = to_.define_map(values, space_);
    for (std::size_t k = 0; k < results.size(); ++k) {
      made_[stage.results[k]] = results[k];
      axes_[stage.results[k]] = axis_;
    }
  }

  void add_collective(ir::Operation operation) {
    enter(split_.space, split_.axis);
    const ir::References references = ir::references_of(operation);
    for (Expr* expr : references.expressions) *expr = copy({expr, 1})[0];
    for (std::size_t which = 0; which < references.sources.size(); ++which) {
      ArrayId* const source = references.sources[which];
      if (made_.contains(*source)) {
        *source = made_.at(*source);
        continue;
      }
      const auto* const contract = std::get_if<ir::Contract>(&operation);
      const int axis = contract != nullptr ? labelled_axis(*source, contract->labels.at(which)) : axis_;
      const std::size_t operand =
          operand_for({*source, axis}, axis != Split::no_axis ? std::optional(space_[axis_]) : std::nullopt);
      if (axis != Split::no_axis) phase_.operands[operand].reads.push_back({unwrapped_, std::nullopt, space_});
      *source = ports_[operand];
    }
    if (split_.join == Join::by_appending) return add_compact(std::get<ir::Compact>(operation));
    std::vector<DType> types;
    for (const ArrayId result : kernel_.results) types.push_back(from_[result].type);
    if (split_.join == Join::by_subtrees) {
      make_subtree(std::get<ir::Reduce>(operation).source);
      types[0] = DType::float64;
    }
    const std::vector<ArrayId> results =
        to_.define(operation, types, in_range(from_[kernel_.results[0]].shape, split_.result_axis));
    for (std::size_t k = 0; k < results.size(); ++k) made_[kernel_.results[k]] = results[k];
  }

  // The axis of a contraction's operand that runs along the work axis.
  int labelled_axis(ArrayId operand, const std::vector<int>& labels) const {
    for (int axis = 0; axis < std::ssize(labels); ++axis) {
      if (labels[axis] == axis_ && from_.graph.as_integer(from_[operand].shape[axis]) != 1) return axis;
    }
    return Split::no_axis;
  }

  // A subtree's leaves count from the start of the range, so the halo is cut off. Its total stays a float64.
  void make_subtree(ArrayId& source) {
    ir::Shape shape = space_;
    std::vector<Expr> position = to_.identity(shape);
    if (kernel_.stages.size() > 1) {
      shape[axis_] = graph_.sub(phase_.end_kept, phase_.first_kept);
      position[axis_] = graph_.add(position[axis_], phase_.first_kept);
    }
    source = to_.define_map({graph_.cast(to_.load(source, position), DType::float64)}, shape)[0];
  }

  // Each range counts its own true elements, to size its result.
  void add_compact(const ir::Compact& compact) {
    const ArrayId ones =
        to_.define_map({graph_.cast(to_.load(compact.mask, {graph_.index(0)}), DType::int64)}, space_)[0];
    const ArrayId sum = to_.define(ir::Reduce{ir::Reduction::sum, ones, 0, 1}, {DType::int64})[0];
    const Expr count = to_.declare({Variable::Kind::computed, "count"});
    to_.define(ir::Let{static_cast<ir::VariableId>(graph_[count].payload), to_.load(sum, {})});
    const ArrayId found = to_.define(compact, {DType::int64}, {count})[0];
    made_[kernel_.results[0]] =
        to_.define_map({graph_.add(to_.load(found, {graph_.index(0)}), phase_.origin)}, {count})[0];
  }

  // The position, with `index` substituted for its term `in_whole_`.
  Expr with_index(Expr position, Expr index) {
    return ir::Polynomial(graph_, graph_.add(graph_.sub(position, in_whole_), index), 1).as_expr(graph_);
  }

  Expr load(const ir::Node& old, std::vector<Expr> position) {
    ir::EdgeRules edges = old.edges();
    if (made_.contains(old.array())) {
      if (const int axis = axes_.at(old.array()); axis != Split::no_axis)
        position[axis] = with_index(position[axis], graph_.index(axis_));
      return to_.load(made_.at(old.array()), position, edges);
    }
    Group group{old.array(), axis_to_split(old, position)};
    if (group.axis == Split::no_axis) return to_.load(ports_[operand_for(group)], position, edges);

    Expr& along = position[group.axis];
    std::optional<Edge>& edge = edges.at(group.axis);
    // A periodic index need not be reduced modulo the extent if the load wraps anyway.
    if (split_.is_periodic && from_[old.array()].shape[group.axis] == split_.extent()) {
      const Expr unwrapped = with_index(along, unwrapped_);
      const Window window = ir::window_of(graph_, unwrapped);
      if (along == in_whole_ || (edge == Edge::wrap && window.bounded && window.scale == 1)) {
        along = unwrapped;
        edge = Edge::wrap;
      }
    }
    group.wraps = edge == Edge::wrap;
    if (const Window window = ir::window_of(graph_, along); window.bounded) {
      group.scale = window.scale;
      for (const auto [term, coefficient] : ir::linear_form(graph_, window.low).terms) group.offset[term] = coefficient;
    }
    const std::size_t operand = operand_for(group);
    phase_.operands[operand].reads.push_back({along, edge, space_});
    move_origin(std::span(position).subspan(group.axis), std::span(to_[ports_[operand]].shape).subspan(group.axis),
                phase_.operands[operand].origin, old.has_edges());
    return to_.load(ports_[operand], position, edges);
  }

  int axis_to_split(const ir::Node& old, std::span<const Expr> position) const {
    for (int axis = 0; axis < std::ssize(position) && axis_ != Split::no_axis; ++axis) {
      if ((graph_[position[axis]].axes & ir::axis_bit(axis_)) != 0 &&
          !compiler::is_short(from_.graph, from_[old.array()].shape[axis]) &&
          ir::find_all(graph_, position.subspan(axis, 1), Op::load).empty())
        return axis;
    }
    return Split::no_axis;
  }

  // Subtracts `origin` along the first axis. An unflattened position keeps its div/rem form, which devices undo.
  void move_origin(std::span<Expr> position, std::span<const Expr> shape, Expr origin, bool has_edges) {
    Expr flat_origin = origin;
    std::vector<Expr> moved{graph_.sub(position[0], origin)};
    for (std::size_t last = 1; last < position.size() && !has_edges; ++last) {
      flat_origin = graph_.mul(flat_origin, shape[last]);
      if (graph_[position[last]].op != Op::rem) continue;
      const Expr flat = graph_[position[last]].operands[0];
      if (std::ranges::equal(ir::unflatten(graph_, flat, shape.first(last + 1)), position.first(last + 1)))
        moved = ir::unflatten(graph_, graph_.sub(flat, flat_origin), shape.first(last + 1));
    }
    std::ranges::copy(moved, position.begin());
  }

  std::size_t operand_for(const Group& group, std::optional<Expr> length = {}) {
    const auto [entry, is_new] = groups_.try_emplace(group, phase_.operands.size());
    if (!is_new) return entry->second;
    Operand& operand = phase_.operands.emplace_back(
        Operand{group.array, fmt::format("operand {}", entry->second), group.axis, group.wraps});
    ir::Shape shape = sizes(from_[group.array].shape);
    if (group.axis != Split::no_axis) {
      operand.origin = parameter("origin of " + operand.port);
      shape[group.axis] = length ? *length : to_.declare({Variable::Kind::extent, "length of " + operand.port});
    }
    ports_.push_back(to_.define(ir::Input{operand.port}, {from_[group.array].type}, shape)[0]);
    return entry->second;
  }

  const ir::Program& from_;
  const Kernel& kernel_;
  Phase phase_;
  const Split& split_ = phase_.split;
  ir::Program& to_ = phase_.program;
  ir::Graph& graph_ = to_.graph;

  std::set<Expr> extents_;
  std::map<ArrayId, ArrayId> made_;
  std::map<ArrayId, int> axes_;  // The work axis of each stage's result.
  std::map<Group, std::size_t> groups_;
  std::vector<ArrayId> ports_;  // By operand.

  // What is being copied: its shape and its work axis, and the index along that in the whole array.
  ir::Shape space_;
  int axis_ = Split::no_axis;
  Expr unwrapped_{};
  Expr in_whole_{};
};

}  // namespace

Phase make_phase(const ir::Program& program, const Kernel& kernel) { return PhaseBuilder(program, kernel).build(); }

}  // namespace weft::runtime
