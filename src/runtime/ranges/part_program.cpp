#include "runtime/ranges/part_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "compiler/fuse_updates.hpp"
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
struct LoadGroup {
  struct Axis {
    int number;
    bool wraps = false;
    std::optional<std::pair<int, std::int64_t>> follows{};  // An axis of the stage, and the scale.
    std::map<Expr, std::int64_t> offset{};                  // Its terms that are not constant.

    auto operator<=>(const Axis&) const = default;
  };

  ArrayId array;
  std::vector<Axis> axes{};

  auto operator<=>(const LoadGroup&) const = default;
};

class PartBuilder {
 public:
  PartBuilder(const ir::Program& from, const Kernel& kernel, const PartOptions& options)
      : from_(from), kernel_(kernel), options_(options), part_{options.cuts}, whole_(iteration_space(from, kernel)) {
    for (const ir::ArrayType& array : from.arrays) extents_.insert(array.shape.begin(), array.shape.end());
    for (const Cut& cut : cuts_) {
      const auto named = [&](std::string_view what) { return parameter(fmt::format("{} along {}", what, cut.axis)); };
      part_.bounds.push_back({named("origin"), named("length"), named("first kept"), named("end kept")});
    }
    if (update_ != nullptr) add_base();
  }

  PartProgram build() {
    for (std::size_t k = 0; k < kernel_.stages.size(); ++k) add_stage(k);
    if (update_ != nullptr) {
      outputs_ = to_.define(ir::Update{base_, made_.at(update_->values), part_.starts, update_->step},
                            {to_[base_].type}, ir::Shape(to_[base_].shape));
    } else {
      std::visit(ir::Overloaded{[](std::monostate) {}, [&](const auto& collective) { add_collective(collective); }},
                 kernel_.collective);
    }
    for (const ArrayId output : outputs_) to_.outputs.push_back({fmt::format("result {}", to_.outputs.size()), output});
    ir::validate(to_, "make_part_program");
    return std::move(part_);
  }

 private:
  // A cut, as the array that is being copied has it.
  struct Along {
    int axis;
    Expr unwrapped{};  // The index in the whole array, before any wrapping.
    Expr in_whole{};
  };

  Expr parameter(std::string name, DType type = DType::int64) {
    return to_.declare({Variable::Kind::parameter, std::move(name), type});
  }

  // Turns variables and extents into parameters: an input's extent must be a variable, the same one as in the values.
  std::optional<Expr> import(Expr old) {
    const ir::Node& node = from_.graph[old];
    if (node.op == Op::constant || (node.op != Op::variable && !extents_.contains(old))) return std::nullopt;
    const auto known = std::ranges::find(part_.imports, old, &PartProgram::Import::value);
    if (known != part_.imports.end()) return known->parameter;
    part_.imports.push_back({parameter(fmt::format("value {}", part_.imports.size()), node.type), old});
    return part_.imports.back().parameter;
  }

  ir::Shape sizes(std::span<const Expr> old) {
    return ir::rewrite(from_.graph, graph_, old, [&](Expr each, std::span<const Expr>) { return import(each); });
  }

  ir::Shape in_part(const ir::Shape& old, const std::function<int(const Cut&)>& axis_of) {
    ir::Shape shape = sizes(old);
    for (std::size_t k = 0; k < cuts_.size(); ++k) {
      if (const int axis = axis_of(cuts_[k]); axis != Cut::no_axis)
        shape[axis] = graph_.add(part_.bounds[k].length, graph_.sub(shape[axis], sizes(whole_)[cuts_[k].axis]));
    }
    return shape;
  }

  void enter(const ir::Shape& shape, const std::function<int(const Cut&)>& axis_of) {
    space_ = in_part(shape, axis_of);
    along_.clear();
    for (std::size_t k = 0; k < cuts_.size(); ++k) {
      Along& along = along_.emplace_back(Along{axis_of(cuts_[k])});
      if (along.axis == Cut::no_axis) continue;
      along.unwrapped = graph_.add(part_.bounds[k].origin, graph_.index(along.axis));
      along.in_whole =
          cuts_[k].is_periodic ? graph_.apply(Op::mod, {along.unwrapped, sizes(shape)[along.axis]}) : along.unwrapped;
    }
  }

  std::vector<Expr> copy(std::span<const Expr> roots) {
    return ir::rewrite(from_.graph, graph_, roots,
                       [&](Expr old, std::span<const Expr> operands) -> std::optional<Expr> {
                         const ir::Node& node = from_.graph[old];
                         for (const Along& along : along_) {
                           if (node.op == Op::index && std::cmp_equal(node.payload, along.axis)) return along.in_whole;
                         }
                         return node.op == Op::load ? load(node, {operands.begin(), operands.end()}) : import(old);
                       });
  }

  void add_base() {
    ir::Shape shape = sizes(from_[update_->base].shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      part_.starts.push_back(parameter(fmt::format("start along {}", axis)));
      if (!compiler::is_short(graph_, shape[axis]))
        shape[axis] = to_.declare({Variable::Kind::extent, fmt::format("length of base along {}", axis)});
    }
    base_ = to_.define(ir::Input{.name = "base", .is_donated = true}, {from_[update_->base].type}, shape)[0];
  }

  void add_stage(std::size_t number) {
    const Stage& stage = kernel_.stages[number];
    is_in_last_stage_ = number + 1 == kernel_.stages.size();
    enter(stage.shape, [&](const Cut& cut) { return cut.stage_axes[number]; });
    outputs_ = to_.define_map(copy(stage.values), space_);
    for (std::size_t k = 0; k < outputs_.size(); ++k) {
      made_[stage.results[k]] = outputs_[k];
      staged_along_[stage.results[k]] = along_;
    }
  }

  void add_collective(ir::Operation operation) {
    enter(whole_, &Cut::axis);
    const ir::References references = ir::references_of(operation);
    for (Expr* expr : references.expressions) *expr = copy({expr, 1})[0];
    for (std::size_t which = 0; which < references.sources.size(); ++which) {
      ArrayId& source = *references.sources[which];
      source = made_.contains(source) ? made_.at(source) : exact_operand(operation, source, which);
    }
    if (const auto* reduce = std::get_if<ir::Reduce>(&operation)) return add_reduce(*reduce);
    if (const auto* compact = std::get_if<ir::Compact>(&operation); compact != nullptr && !cuts_.empty())
      return add_compact(*compact);
    std::vector<DType> types;
    for (const ArrayId result : kernel_.results) types.push_back(from_[result].type);
    outputs_ = to_.define(operation, types, in_part(from_[kernel_.results[0]].shape, &Cut::result_axis));
  }

  ArrayId exact_operand(const ir::Operation& operation, ArrayId source, std::size_t which) {
    const auto* const contract = std::get_if<ir::Contract>(&operation);
    LoadGroup group{source};
    ir::Shape lengths;
    std::vector<Expr> positions;
    for (const Along& along : along_) {
      const int axis = contract != nullptr ? labelled_axis(source, contract->labels.at(which), along.axis) : along.axis;
      if (axis == Cut::no_axis) continue;
      group.axes.push_back({axis});
      lengths.push_back(space_[along.axis]);
      positions.push_back(along.unwrapped);
    }
    const std::size_t number = operand_for(group, lengths);
    Operand& operand = part_.operands[number];
    operand.is_exact = true;
    for (std::size_t k = 0; k < positions.size(); ++k)
      operand.axes[k].reads.push_back({positions[k], std::nullopt, space_});
    return ports_[number];
  }

  // The axis of a contraction's operand that runs along one of the result.
  int labelled_axis(ArrayId operand, const std::vector<int>& labels, int label) const {
    for (int axis = 0; axis < std::ssize(labels); ++axis) {
      if (labels[axis] == label && from_.graph.as_integer(from_[operand].shape[axis]) != 1) return axis;
    }
    return Cut::no_axis;
  }

  void add_reduce(ir::Reduce reduce) {
    std::vector<std::size_t> removed;
    for (std::size_t k = 0; k < cuts_.size(); ++k) {
      if (cuts_[k].result_axis == Cut::no_axis) removed.push_back(k);
    }
    const DType type = to_[reduce.source].type;
    const bool is_subtree = !removed.empty() && ir::depends_on_order(reduce.kind, type);
    if (is_subtree) {
      removed = {removed.back()};
      if (cuts_[removed[0]].axis > ir::outermost_axis(to_, reduce)) reduce.first_axis = cuts_[removed[0]].axis;
      reduce.source = without_halo(reduce.source, removed, DType::float64);
    } else if (!removed.empty() && kernel_.stages.size() > 1) {
      reduce.source = ir::gives_position(reduce.kind) ? without_halo(reduce.source, removed, type)
                                                      : with_halo_ignored(reduce, removed);
    }
    ir::Shape shape = to_[reduce.source].shape;
    shape.erase(shape.begin() + reduce.first_axis, shape.begin() + reduce.end_axis);
    outputs_ = to_.define(reduce, {is_subtree ? DType::float64 : from_[kernel_.results[0]].type}, shape);
    if (removed.empty() || !ir::gives_position(reduce.kind)) return;
    reduce.kind = reduce.kind == ir::Reduction::argmin ? ir::Reduction::min : ir::Reduction::max;
    outputs_.push_back(to_.define(reduce, {type}, shape)[0]);
  }

  // Leaves and positions count from the start of the range.
  ArrayId without_halo(ArrayId source, std::span<const std::size_t> cuts, DType type) {
    ir::Shape shape = space_;
    std::vector<Expr> position = to_.identity(shape);
    for (const std::size_t k : cuts) {
      if (cuts_[k].halo == 0 && !cuts_[k].has_other_extents) continue;
      shape[cuts_[k].axis] = graph_.sub(part_.bounds[k].end_kept, part_.bounds[k].first_kept);
      position[cuts_[k].axis] = graph_.add(position[cuts_[k].axis], part_.bounds[k].first_kept);
    }
    return to_.define_map({graph_.cast(to_.load(source, position), type)}, shape)[0];
  }

  // Unlike an offset, this leaves the stages fused.
  ArrayId with_halo_ignored(const ir::Reduce& reduce, std::span<const std::size_t> cuts) {
    const DType type = to_[reduce.source].type;
    Expr value = to_.load(reduce.source, to_.identity(space_));
    for (const std::size_t k : cuts) {
      const Expr index = graph_.index(cuts_[k].axis);
      const Expr is_kept = graph_.apply(Op::bit_and, {graph_.apply(Op::le, {part_.bounds[k].first_kept, index}),
                                                      graph_.apply(Op::lt, {index, part_.bounds[k].end_kept})});
      value = graph_.select(is_kept, value, graph_.constant(type, ir::identity_of(reduce.kind, type)));
    }
    return to_.define_map({value}, space_)[0];
  }

  // Each range counts its own true elements, to size its result.
  void add_compact(const ir::Compact& compact) {
    const ArrayId ones =
        to_.define_map({graph_.cast(to_.load(compact.mask, {graph_.index(0)}), DType::int64)}, space_)[0];
    const ArrayId sum = to_.define(ir::Reduce{ir::Reduction::sum, ones, 0, 1}, {DType::int64})[0];
    const Expr count = to_.declare({Variable::Kind::computed, "count"});
    to_.define(ir::Let{to_.variable_of(count), to_.load(sum, {})});
    const ArrayId found = to_.define(compact, {DType::int64}, {count})[0];
    outputs_ = to_.define_map({graph_.add(to_.load(found, {graph_.index(0)}), part_.bounds[0].origin)}, {count});
  }

  // The position, with `index` substituted for its term `along.in_whole`.
  Expr with_index(Expr position, const Along& along, Expr index) {
    return ir::Polynomial(graph_, graph_.add(graph_.sub(position, along.in_whole), index), 1).as_expr(graph_);
  }

  Expr load(const ir::Node& old, std::vector<Expr> position) {
    if (made_.contains(old.array())) {
      for (std::size_t k = 0; const Along& staged : staged_along_.at(old.array())) {
        const Along& own = along_[k++];
        if (staged.axis != Cut::no_axis)
          position[staged.axis] = with_index(position[staged.axis], own, graph_.index(own.axis));
      }
      return to_.load(made_.at(old.array()), position, old.edges());
    }
    if (kernel_.writing != compiler::Writing::over_its_reads || !is_in_last_stage_ ||
        !compiler::reads_what_it_replaces(from_, old, *update_))
      return load_operand(old, std::move(position));
    position = to_.identity(space_);
    for (std::size_t axis = 0; axis < position.size(); ++axis)
      position[axis] = graph_.add(part_.starts[axis], graph_.mul(position[axis], graph_.integer(update_->step[axis])));
    return to_.load(base_, position);
  }

  Expr load_operand(const ir::Node& old, std::vector<Expr> position) {
    ir::EdgeRules edges = old.edges();
    LoadGroup group{old.array()};
    for (const int axis : partial_axes(old.array(), position)) {
      unwrap(from_[old.array()].shape[axis], position[axis], edges.at(axis));
      LoadGroup::Axis& key = group.axes.emplace_back(LoadGroup::Axis{axis, edges.at(axis) == Edge::wrap});
      if (const Window window = ir::window_of(graph_, position[axis]); window.bounded) {
        key.follows = {options_.is_for_shard ? window.axis : 0, window.scale};
        for (const auto [term, factor] : ir::linear_form(graph_, window.low).terms) key.offset[term] = factor;
      }
    }
    const std::size_t number = operand_for(group);
    const ir::Shape shape = to_[ports_[number]].shape;
    for (Operand::Axis& axis : part_.operands[number].axes) {
      std::optional<Edge>& edge = edges.at(axis.number);
      axis.reads.push_back({position[axis.number], edge, space_});
      if (options_.clamped.contains(number) && !edge && follows_cut(position[axis.number])) edge = Edge::clamp;
      move_origin(std::span(position).subspan(axis.number), std::span(shape).subspan(axis.number), axis.origin,
                  old.has_edges());
    }
    return to_.load(ports_[number], position, edges);
  }

  // A periodic index need not be reduced modulo the extent if the load wraps anyway.
  void unwrap(Expr extent, Expr& position, std::optional<Edge>& edge) {
    for (std::size_t k = 0; k < cuts_.size(); ++k) {
      if (!cuts_[k].is_periodic || along_[k].axis == Cut::no_axis || extent != whole_[cuts_[k].axis]) continue;
      const Expr unwrapped = with_index(position, along_[k], along_[k].unwrapped);
      const Window window = ir::window_of(graph_, unwrapped);
      if (position == along_[k].in_whole || (edge == Edge::wrap && window.bounded && window.scale == 1)) {
        position = unwrapped;
        edge = Edge::wrap;
      }
    }
  }

  bool follows_cut(Expr position) const {
    return std::ranges::any_of(along_, [&](const Along& along) {
      return along.axis != Cut::no_axis && (graph_[position].axes & ir::axis_bit(along.axis)) != 0;
    });
  }

  // An inner axis that is read from end to end stays whole, since devices then merge it with others.
  std::vector<int> partial_axes(ArrayId array, std::span<const Expr> position) const {
    const ir::AxisSet long_axes = compiler::long_axes(from_.graph, from_[array].shape);
    std::vector<int> axes;
    for (int axis = 0; axis < std::ssize(position) && (axes.empty() || options_.is_for_shard); ++axis) {
      const ir::Node& node = graph_[position[axis]];
      if ((long_axes & ir::axis_bit(axis)) == 0 || (!axes.empty() && node.op == Op::rem) ||
          !ir::find_all(graph_, position.subspan(axis, 1), Op::load).empty())
        continue;
      const bool may_be_narrow =
          axis == std::countr_zero(long_axes) || (node.axes & compiler::long_axes(graph_, space_)) == 0;
      if (follows_cut(position[axis]) || (options_.is_for_shard && may_be_narrow)) axes.push_back(axis);
    }
    return axes;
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

  // With no `lengths`, the part may have any.
  std::size_t operand_for(const LoadGroup& group, const ir::Shape& lengths = {}) {
    const auto [entry, is_new] = groups_.try_emplace(group, part_.operands.size());
    if (!is_new) return entry->second;
    Operand& operand = part_.operands.emplace_back(Operand{group.array, fmt::format("operand {}", entry->second)});
    ir::Shape shape = sizes(from_[group.array].shape);
    for (const LoadGroup::Axis& axis : group.axes) {
      const std::string which = fmt::format("of {} along {}", operand.port, axis.number);
      shape[axis.number] =
          lengths.empty() ? to_.declare({Variable::Kind::extent, "length " + which}) : lengths[operand.axes.size()];
      operand.axes.push_back({axis.number, axis.wraps, parameter("origin " + which)});
    }
    ports_.push_back(to_.define(ir::Input{operand.port}, {from_[group.array].type}, shape)[0]);
    return entry->second;
  }

  const ir::Program& from_;
  const Kernel& kernel_;
  const PartOptions& options_;
  const std::vector<Cut>& cuts_ = options_.cuts;
  const ir::Update* update_ = kernel_.stages.empty() ? nullptr : std::get_if<ir::Update>(&kernel_.collective);
  PartProgram part_;
  ir::Shape whole_;  // The iteration space, in the plan.
  ir::Program& to_ = part_.program;
  ir::Graph& graph_ = to_.graph;

  std::set<Expr> extents_;
  std::map<ArrayId, ArrayId> made_;
  std::map<ArrayId, std::vector<Along>> staged_along_;
  std::map<LoadGroup, std::size_t> groups_;
  std::vector<ArrayId> ports_;  // By operand.
  ArrayId base_{};
  std::vector<ArrayId> outputs_;  // The results of what was copied last.

  // What is being copied.
  ir::Shape space_;
  std::vector<Along> along_;  // By cut.
  bool is_in_last_stage_ = false;
};

}  // namespace

PartProgram make_part_program(const ir::Program& program, const Kernel& kernel, const PartOptions& options) {
  return PartBuilder(program, kernel, options).build();
}

}  // namespace weft::runtime
