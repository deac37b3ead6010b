#include "compiler/make_nests.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "compiler/cost_model.hpp"
#include "ir/edges.hpp"
#include "ir/index/flat.hpp"
#include "ir/index/polynomial.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

using ir::ArrayId;
using ir::Expr;
using ir::Op;
using nest::Statements;

// Lowers a loop's steps to a nest, and decides along the way whether a nest suits the loop.
class NestMaker {
 public:
  explicit NestMaker(Plan& plan) : plan_(plan), program_(plan.program), graph_(plan.program.graph) {}

  std::optional<LoopNest> operator()(const Loop& loop) {
    nest_.loop = lower_body(loop);
    // A vector whose length never changes may be a huge array that needs threads, unless it is a row of a matrix.
    if (is_unsuited_ || (has_row_ && !has_update_) || (has_fixed_row_ && !has_matrix_)) return std::nullopt;
    return std::move(nest_);
  }

  const std::vector<std::size_t>& kernels() const { return kernels_; }

 private:
  using Position = std::vector<Expr>;

  ArrayId buffer_of(ArrayId array) const {
    const auto alias = buffers_.find(array);
    return alias != buffers_.end() ? alias->second : array;
  }

  Expr count_of(const ir::Shape& shape, std::int64_t least_extent = 0) {
    Expr count = graph_.integer(1);
    for (const Expr extent : shape)
      count = graph_.mul(count,
                         least_extent > 0 ? graph_.apply(Op::maximum, {extent, graph_.integer(least_extent)}) : extent);
    return count;
  }

  Expr at_offset(ArrayId array, Expr offset) {
    has_matrix_ = has_matrix_ || std::popcount(long_axes(graph_, program_[array].shape)) > 1;
    return graph_.load(buffer_of(array), program_[array].type, {offset});
  }
  Expr at(ArrayId array, std::span<const Expr> position) {
    return at_offset(array, ir::flatten(graph_, position, program_[array].shape));
  }

  // The values with their edge rules as arithmetic, and their loads from buffers.
  std::vector<Expr> addressed(std::span<const Expr> values) {
    const auto rewrite_loads = [&](std::span<const Expr> roots, const auto& rule) {
      return ir::rewrite(graph_, graph_, roots, [&](Expr old, std::span<const Expr> position) -> std::optional<Expr> {
        return graph_[old].op == Op::load ? std::optional(rule(graph_[old], position)) : std::nullopt;
      });
    };
    const std::vector<Expr> plain = rewrite_loads(values, [&](const ir::Node& load, std::span<const Expr> position) {
      return ir::resolve_edges(program_, graph_.remake(load, {position.begin(), position.end()}), ~ir::AxisSet{0});
    });
    return rewrite_loads(
        plain, [&](const ir::Node& load, std::span<const Expr> position) { return at(load.array(), position); });
  }

  // An empty array can still be read at position 0 (see ir::StoredArray).
  void reserve(ArrayId array, Statements& into) {
    into.emplace_back().action = nest::Reserve{array, count_of(program_[array].shape, 1)};
  }

  void note_work_over(const ir::Shape& shape) {
    const ir::AxisSet axes = long_axes(graph_, shape);
    if (axes == 0) return;
    const std::vector<Expr> variables = ir::find_all(graph_, {&shape[innermost(axes)], 1}, Op::variable);
    has_row_ = true;
    has_fixed_row_ = has_fixed_row_ || std::ranges::none_of(variables, [&](Expr each) {
                       return own_.contains(program_.variable_of(each));
                     });
    is_unsuited_ = is_unsuited_ || std::popcount(axes) > 1;
  }

  void for_each_element(const ir::Shape& shape, Statements& into,
                        const std::function<nest::Statement(const Position&)>& visit) {
    note_work_over(shape);
    Position position;
    for (const Expr extent : shape)
      position.push_back(graph_.as_integer(extent) == 1 ? graph_.integer(0)
                                                        : program_.declare({ir::Variable::Kind::computed}));
    nest::Statement statement = visit(position);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (graph_.as_integer(shape[axis]) == 1) continue;
      statement = {nest::For{program_.variable_of(position[axis]),
                             shape[axis],
                             {std::move(statement)},
                             graph_.constant(DType::boolean, 0),
                             !is_short(graph_, shape[axis])}};
    }
    into.push_back(std::move(statement));
  }

  void copy(ArrayId to, ArrayId from, Statements& into) {
    for_each_element(ir::Shape(program_[from].shape), into, [&](const Position& position) {
      return nest::Statement{nest::Store{{at(to, position)}, {at(from, position)}}};
    });
  }

  Statements lower(const Block& block) {
    Statements statements;
    for (const Step& step : block.steps) {
      if (!is_unsuited_) std::visit([&](const auto& action) { lower(action, statements); }, step.action);
    }
    return statements;
  }

  // Copies each yield into its carried array's buffer, through a temporary if it is in another carried buffer.
  nest::For lower_body(const Loop& loop) {
    own_.insert(loop.index);
    note_handing_over(loop.carried, loop.initial);
    Statements body = lower(loop.body);
    std::vector<ArrayId> next = loop.body.yields;
    for (std::size_t k = 0; k < next.size(); ++k) {
      const auto holds_it = [&](ArrayId carried) {
        return carried != loop.carried[k] && buffer_of(carried) == buffer_of(next[k]);
      };
      if (std::ranges::none_of(loop.carried, holds_it)) continue;
      const ir::Shape shape = program_[next[k]].shape;
      const ArrayId aside = program_.define_map({program_.load(next[k], program_.identity(shape))}, shape)[0];
      lower(Copy{aside, std::exchange(next[k], aside)}, body);
    }
    for (std::size_t k = 0; k < next.size(); ++k) {
      if (buffer_of(next[k]) != buffer_of(loop.carried[k])) copy(loop.carried[k], next[k], body);
    }
    return {loop.index, loop.count, std::move(body), loop.stop};
  }

  void lower(const Loop& loop, Statements& into) {
    for (std::size_t k = 0; k < loop.carried.size(); ++k)
      buffers_[loop.results[k]] = buffers_[loop.carried[k]] = buffer_of(loop.initial[k]);
    into.emplace_back().action = lower_body(loop);
  }

  void lower(const Branch& branch, Statements& into) {
    note_handing_over(branch.results, branch.arms[0].yields);
    nest::If choice{branch.condition, {lower(branch.arms[0]), lower(branch.arms[1])}};
    for (std::size_t k = 0; k < branch.results.size(); ++k) {
      if (const ArrayId buffer = buffer_of(branch.arms[0].yields[k]); buffer == buffer_of(branch.arms[1].yields[k])) {
        buffers_[branch.results[k]] = buffer;
        continue;
      }
      reserve(branch.results[k], into);
      for (const std::size_t arm : {0, 1}) copy(branch.results[k], branch.arms.at(arm).yields[k], choice.arms.at(arm));
    }
    into.emplace_back().action = std::move(choice);
  }

  void lower(const Copy& step, Statements& into) {
    reserve(step.to, into);
    copy(step.to, step.from, into);
  }

  void lower(const Append& /*append*/, Statements& /*into*/) { is_unsuited_ = true; }

  void lower(const Factorise& /*factorise*/, Statements& /*into*/) { is_unsuited_ = true; }

  // A buffer of a nest keeps its shape, so none can have a free extent.
  void note_handing_over(std::span<const ArrayId> to, std::span<const ArrayId> from) {
    const auto shape_of = [&](ArrayId array) { return program_[array].shape; };
    is_unsuited_ = is_unsuited_ || !std::ranges::equal(to, from, {}, shape_of, shape_of);
  }

  void lower(const ir::Let& let, Statements& into) {
    own_.insert(let.variable);
    into.emplace_back().action = ir::Let{let.variable, addressed({&let.value, 1})[0]};
  }

  void lower(Check check, Statements& into) {
    check.condition = addressed({&check.condition, 1})[0];
    check.details = addressed(check.details);
    into.emplace_back().action = nest::Report{nest_.checks.size()};
    nest_.checks.push_back(std::move(check));
  }

  // Every stage is stored whole, which for one row is no more than a tile would be.
  void lower(const Launch& launch, Statements& into) {
    const Kernel& kernel = plan_.kernels[launch.kernel];
    kernels_.push_back(launch.kernel);
    if (const std::optional<ArrayId> base = base_of(kernel)) {
      buffers_[kernel.results[0]] = buffer_of(*base);
      has_update_ = true;
    }
    const auto* const update = std::get_if<ir::Update>(&kernel.collective);
    const auto* const reduce = std::get_if<ir::Reduce>(&kernel.collective);
    if (update != nullptr && kernel.writing == Writing::to_new_array) {
      lower(Copy{kernel.results[0], update->base}, into);
      has_update_ = true;
    }
    for (const Stage& stage : kernel.stages) {
      if (long_axes(graph_, stage.shape) != 0 &&
          graph_.as_integer(stage.work).value_or(cost::max_in_nest + 1) > cost::max_in_nest)
        is_unsuited_ = true;
      if (update != nullptr && &stage == &kernel.stages.back())
        return write_window(*update, kernel.results[0], stage.values, into);
      if (reduce != nullptr && &stage == &kernel.stages.back()) {
        if (const std::vector<Expr> rows = rows_in_place(*reduce, stage); !rows.empty())
          return reduce_rows(*reduce, kernel.results[0], rows, into);
      }
      for (const ArrayId result : stage.results) reserve(result, into);
      for_each_element(stage.shape, into, [&](const Position& position) {
        nest::Store store{.values = addressed(ir::substitute(graph_, stage.values, position))};
        for (const ArrayId result : stage.results) store.places.push_back(at(result, position));
        return nest::Statement{std::move(store)};
      });
    }
    std::visit([&](const auto& collective) { lower(collective, kernel.results[0], into); }, kernel.collective);
  }

  template <class Collective>
  void lower(const Collective& /*collective*/, ArrayId /*result*/, Statements& /*into*/) {
    is_unsuited_ = is_unsuited_ || !std::is_same_v<Collective, std::monostate>;
  }

  // If the stage's values are one dense row of a buffer, or two that are multiplied to be summed: their first elements.
  std::vector<Expr> rows_in_place(const ir::Reduce& reduce, const Stage& stage) {
    const ir::Node& value = graph_[stage.values[0]];
    const bool is_dot_product = value.op == Op::mul && reduce.kind == ir::Reduction::sum && is_float(value.type);
    std::vector<Expr> rows = is_dot_product ? value.operands : stage.values;
    const ir::Polynomial along(graph_, graph_.index(std::max(innermost(long_axes(graph_, stage.shape)), 0)));
    for (Expr& row : rows) {
      if (graph_[row].op != Op::load || graph_[row].has_edges()) return {};
      const ir::Node& load = graph_[addressed({&row, 1})[0]];
      const Expr first = (ir::Polynomial(graph_, load.operands[0]) - along).as_expr(graph_);
      if (graph_[first].axes != 0) return {};
      row = graph_.remake(load, {first});
    }
    note_work_over(stage.shape);
    return rows;
  }

  void lower(const ir::Reduce& reduce, ArrayId result, Statements& into) {
    reduce_rows(reduce, result, {at_offset(reduce.source, graph_.integer(0))}, into);
  }

  void reduce_rows(const ir::Reduce& reduce, ArrayId result, const std::vector<Expr>& rows, Statements& into) {
    const ir::Shape shape = program_[reduce.source].shape;
    const Expr one = graph_.integer(1);
    if (std::ranges::count(shape, one) + 1 < std::ssize(shape) || count_of(program_[result].shape) != one)
      is_unsuited_ = true;
    reserve(result, into);
    into.emplace_back().action =
        nest::Reduce{reduce.kind, rows[0], rows.size() > 1 ? std::optional(rows[1]) : std::nullopt, count_of(shape),
                     at_offset(result, graph_.integer(0))};
  }

  void lower(const ir::Update& update, ArrayId result, Statements& into) {
    write_window(update, result, {program_.load(update.values, program_.identity(program_[update.values].shape))},
                 into);
  }

  void write_window(const ir::Update& update, ArrayId result, const std::vector<Expr>& value, Statements& into) {
    for_each_element(ir::Shape(program_[update.values].shape), into, [&](const Position& position) {
      Position target;
      for (std::size_t axis = 0; axis < position.size(); ++axis)
        target.push_back(graph_.add(update.start[axis], graph_.mul(position[axis], graph_.integer(update.step[axis]))));
      return nest::Statement{nest::Store{{at(result, target)}, addressed(ir::substitute(graph_, value, position))}};
    });
  }

  void lower(const ir::UpdateAt& update, ArrayId result, Statements& into) {
    for_each_element(ir::Shape(program_[update.values].shape), into, [&](const Position& position) {
      const Expr offset = at(update.positions, position);
      const nest::Statement store{nest::Store{{at_offset(result, offset)}, {at(update.values, position)}}};
      return nest::Statement{
          nest::If{ir::in_range(graph_, offset, count_of(program_[result].shape)), {Statements{store}}}};
    });
  }

  Plan& plan_;
  ir::Program& program_;
  ir::Graph& graph_;
  LoopNest nest_;
  std::map<ArrayId, ArrayId> buffers_;  // For each array that reuses another's buffer, that buffer.
  std::set<ir::VariableId> own_;        // The variables that change within the nest.
  std::vector<std::size_t> kernels_;
  bool is_unsuited_ = false;
  bool has_update_ = false;
  bool has_matrix_ = false;
  bool has_row_ = false;
  bool has_fixed_row_ = false;
};

void make_nests_in(Plan& plan, std::vector<Step>& steps, Nests runner) {
  for (Step& step : steps) {
    auto* const loop = std::get_if<Loop>(&step.action);
    NestMaker maker(plan);
    std::optional<LoopNest> made = loop != nullptr ? maker(*loop) : std::nullopt;
    if (made && runner == Nests::device) {
      for (const std::size_t kernel : maker.kernels()) plan.kernels[kernel].is_in_nest = true;
      loop->nest = plan.nests.size();
      plan.nests.push_back(std::move(*made));
      continue;
    }
    if (made) {
      loop->host_nest = plan.host_nests.size();
      plan.host_nests.push_back(std::move(*made));
    }
    for (Block& block : blocks_of(step)) make_nests_in(plan, block.steps, runner);
  }
}

}  // namespace

void make_nests(Plan& plan, Nests runner) {
  if (runner != Nests::nobody) make_nests_in(plan, plan.steps, runner);
}

}  // namespace weft::compiler
