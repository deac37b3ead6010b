#include "compiler/parallelise_loops.hpp"

#include <algorithm>

#include "compiler/fuse.hpp"
#include "compiler/measure.hpp"
#include "ir/compact.hpp"
#include "ir/index/polynomial.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

using ir::ArrayId;
using ir::Expr;
using ir::Op;

// An Update whose values are an expression of their index.
struct Writes {
  ArrayId base;
  Expr value;
  ir::Shape shape;
  std::vector<Expr> start;
  std::vector<std::int64_t> step;
  std::size_t place;  // Of the innermost Update.
};

// Finds all that one loop writes.
class LoopAnalysis {
 public:
  LoopAnalysis(ir::Program& program, const ir::Loop& outermost)
      : program_(program), graph_(program.graph), inline_maps_(program, [&](ArrayId array) {
          return program.definer[slot(array)] > outermost.body.definitions[0] &&
                 std::holds_alternative<ir::Map>(program.definition_of(array).operation);
        }) {}

  std::optional<Writes> writes_of(const ir::Loop& loop) {
    if (loop.initial.size() != 1 || loop.body.yields.size() != 1 || graph_.as_integer(loop.stop) != 0)
      return std::nullopt;
    const std::optional<Writes> once = writes_of(loop.body);
    return once && once->base == program_.carried_by(loop)[0] ? with_index_as_axis(*once, loop) : std::nullopt;
  }

 private:
  std::optional<Writes> writes_of(const ir::Region& region) {
    const std::size_t writer = program_.definer[slot(region.yields[0])];
    const auto is_harmless = [&](std::size_t place) {
      const ir::Operation& operation = program_.definitions[place].operation;
      const auto* const check = std::get_if<ir::Check>(&operation);
      return place == writer || std::holds_alternative<ir::Map>(operation) ||
             std::holds_alternative<ir::Carried>(operation) ||
             (check != nullptr && graph_.as_integer(check->condition) == 1);
    };
    if (std::ranges::count(region.definitions, writer) == 0 || !std::ranges::all_of(region.definitions, is_harmless))
      return std::nullopt;
    const ir::Operation& operation = program_.definitions[writer].operation;
    if (const auto* const loop = std::get_if<ir::Loop>(&operation)) return writes_of(*loop);
    if (const auto* const branch = std::get_if<ir::Branch>(&operation)) return writes_of(*branch);
    const auto* const update = std::get_if<ir::Update>(&operation);
    if (update == nullptr) return std::nullopt;
    const ir::Shape shape = program_[update->values].shape;
    const Expr value = inline_maps_(std::array{program_.load(update->values, program_.identity(shape))})[0];
    return Writes{update->base, value, shape, update->start, update->step, writer};
  }

  // The test that comes before a loop, of whether it runs at all, is needless for an empty window.
  std::optional<Writes> writes_of(const ir::Branch& branch) {
    const auto& [taken, skipped] = branch.arms;
    if (taken.yields.size() != 1 || !skipped.definitions.empty()) return std::nullopt;
    const std::optional<Writes> writes = writes_of(taken);
    const ir::Node& test = graph_[branch.condition];
    const bool tests_count = writes && test.op == Op::lt && graph_.as_integer(test.operands[0]) == 0 &&
                             std::ranges::count(writes->shape, not_negative(test.operands[1])) > 0;
    return (tests_count && writes->base == skipped.yields[0]) || graph_.as_integer(branch.condition) == 1
               ? writes
               : std::nullopt;
  }

  std::optional<Writes> with_index_as_axis(Writes writes, const ir::Loop& loop) {
    const Expr index = graph_.variable(loop.index, DType::int64);
    const auto varies = [&](Expr expr) { return std::ranges::count(ir::post_order(graph_, {&expr, 1}), index) > 0; };
    const auto with_index = [&](Expr expr, Expr replacement) {
      return ir::rewrite(
          graph_, graph_, {&expr, 1}, [&](Expr old, std::span<const Expr> operands) -> std::optional<Expr> {
            if (graph_[old].op == Op::load && graph_[old].array() == writes.base)
              return program_.load(loop.initial[0], {operands.begin(), operands.end()}, graph_[old].edges());
            return old == index ? std::optional(replacement) : std::nullopt;
          })[0];
    };
    if (std::ranges::count_if(writes.start, varies) != 1 || std::ranges::any_of(writes.shape, varies) ||
        std::ranges::any_of(ir::find_all(graph_, {&writes.value, 1}, Op::counter), varies))
      return std::nullopt;

    const std::size_t axis = std::ranges::find_if(writes.start, varies) - writes.start.begin();
    const ir::Polynomial slice(graph_, writes.start[axis]);
    const auto stride = slice.terms().find({index});
    if (stride == slice.terms().end() || graph_.as_integer(writes.shape[axis]) != 1) return std::nullopt;
    const Expr first = (slice - ir::Polynomial(graph_, index) * stride->second).as_expr(graph_);
    const auto reads_other_slice = [&](Expr load) {
      const ir::Node& node = graph_[load];
      return node.array() == writes.base && ir::Polynomial(graph_, node.operands[axis]) != slice;
    };
    if (varies(first) || !graph_.is_size(first) || !graph_.is_size(not_negative(loop.count)) ||
        std::ranges::any_of(ir::find_all(graph_, {&writes.value, 1}, Op::load), reads_other_slice))
      return std::nullopt;

    writes.shape[axis] = not_negative(loop.count);
    writes.value = with_index(writes.value, program_.identity(writes.shape)[axis]);
    writes.start[axis] = first;
    writes.step[axis] = stride->second;
    writes.base = loop.initial[0];
    return writes;
  }

  Expr not_negative(Expr count) { return graph_.apply(Op::maximum, {count, graph_.integer(0)}); }

  ir::Program& program_;
  ir::Graph& graph_;
  ir::Inliner inline_maps_;
};

bool is_worth_a_launch(const ir::Graph& graph, const Writes& writes, bool is_in_loop) {
  if (code_size(graph, {&writes.value, 1}) > max_stage_size) return false;
  const auto open_axes = std::ranges::count_if(writes.shape, [&](Expr extent) { return !graph.as_integer(extent); });
  const bool has_loop = !ir::find_all(graph, {&writes.value, 1}, Op::loop).empty();
  return !is_in_loop || open_axes >= (has_loop ? 1 : 2);
}

// The innermost Update's definition becomes the Map, and the loop's becomes the Update.
bool parallelise_in(ir::Program& program, std::vector<std::size_t>& places, bool is_in_loop) {
  bool is_changed = false;
  for (auto place = places.begin(); place != places.end(); ++place) {
    ir::Definition& definition = program.definitions[*place];
    if (auto* const branch = std::get_if<ir::Branch>(&definition.operation)) {
      for (ir::Region& arm : branch->arms) is_changed |= parallelise_in(program, arm.definitions, is_in_loop);
    }
    auto* const loop = std::get_if<ir::Loop>(&definition.operation);
    if (loop == nullptr) continue;
    const std::optional<Writes> writes = LoopAnalysis(program, *loop).writes_of(*loop);
    if (!writes || !is_worth_a_launch(program.graph, *writes, is_in_loop)) {
      is_changed |= parallelise_in(program, loop->body.definitions, true);
      continue;
    }
    ir::Definition& values = program.definitions[writes->place];
    values.operation = ir::Map{{writes->value}};
    program.arrays[slot(values.results[0])].shape = writes->shape;
    definition.operation = ir::Update{writes->base, values.results[0], writes->start, writes->step};
    definition.location = values.location;
    place = places.insert(place, writes->place) + 1;
    is_changed = true;
  }
  return is_changed;
}

}  // namespace

void parallelise_loops(ir::Program& program) {
  if (parallelise_in(program, program.top_level, false)) program = ir::compact(program);
}

}  // namespace weft::compiler
