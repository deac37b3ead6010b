#include "compiler/parallelise_loops.hpp"

#include <algorithm>
#include <utility>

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
struct Write {
  ArrayId base;
  ArrayId result;
  Expr value;
  ir::Shape shape;
  std::vector<Expr> start;
  std::vector<std::int64_t> step;
  ir::Location location;
};
using Writes = std::vector<Write>;  // In order.

// Finds all that one loop writes.
class LoopAnalysis {
 public:
  LoopAnalysis(ir::Program& program, const ir::Loop& outermost)
      : program_(program), graph_(program.graph), inline_maps_(program, [&](ArrayId array) {
          return program.definer[slot(array)] > outermost.body.definitions[0] &&
                 std::holds_alternative<ir::Map>(program.definition_of(array).operation);
        }) {}

  // Each write is done for all iterations before the next begins, as no iteration touches another's slices.
  std::optional<Writes> writes_of(const ir::Loop& loop, const std::vector<ArrayId>& results) {
    if (loop.body.yields.size() != loop.initial.size() || graph_.as_integer(loop.stop) != 0 ||
        !graph_.is_size(not_negative(loop.count)))
      return std::nullopt;
    std::optional<Writes> writes = writes_of(loop.body);
    const std::vector<ArrayId>& carried = program_.carried_by(loop);
    if (!writes || !are_chains(*writes, carried, loop.body.yields)) return std::nullopt;
    for (const ArrayId array : carried) {
      if (!keeps_to_slice(*writes, versions_of(array, *writes), index_of(loop))) return std::nullopt;
    }
    for (Write& write : *writes) {
      if (!take_index_as_axis(write, loop)) return std::nullopt;
    }
    rename(*writes, carried, loop.initial);
    rename(*writes, loop.body.yields, results);
    return writes;
  }

 private:
  std::optional<Writes> writes_of(const ir::Region& region) {
    Writes all;
    for (const std::size_t place : region.definitions) {
      const std::optional<Writes> writes = writes_of(program_.definitions[place]);
      if (!writes) return std::nullopt;
      all.insert(all.end(), writes->begin(), writes->end());
    }
    return all;
  }

  std::optional<Writes> writes_of(const ir::Definition& definition) {
    const ir::Operation& operation = definition.operation;
    if (const auto* const loop = std::get_if<ir::Loop>(&operation)) return writes_of(*loop, definition.results);
    if (const auto* const branch = std::get_if<ir::Branch>(&operation)) return writes_of(*branch, definition.results);
    if (const auto* const update = std::get_if<ir::Update>(&operation)) {
      const ir::Shape shape = program_[update->values].shape;
      const Expr value = inline_maps_(std::array{program_.load(update->values, program_.identity(shape))})[0];
      return Writes{
          {update->base, definition.results[0], value, shape, update->start, update->step, definition.location}};
    }
    const auto* const check = std::get_if<ir::Check>(&operation);
    const bool is_harmless = std::holds_alternative<ir::Map>(operation) ||
                             std::holds_alternative<ir::Carried>(operation) ||
                             (check != nullptr && graph_.as_integer(check->condition) == 1);
    return is_harmless ? std::optional(Writes()) : std::nullopt;
  }

  // The test that comes before a loop, of whether it runs at all, is needless for empty windows.
  std::optional<Writes> writes_of(const ir::Branch& branch, const std::vector<ArrayId>& results) {
    const auto& [taken, skipped] = branch.arms;
    std::optional<Writes> writes = skipped.definitions.empty() ? writes_of(taken) : std::nullopt;
    if (!writes || !are_chains(*writes, skipped.yields, taken.yields)) return std::nullopt;
    const ir::Node& test = graph_[branch.condition];
    const auto is_empty_if_skipped = [&](const Write& write) {
      return test.op == Op::lt && graph_.as_integer(test.operands[0]) == 0 &&
             std::ranges::count(write.shape, not_negative(test.operands[1])) > 0;
    };
    if (graph_.as_integer(branch.condition) != 1 && !std::ranges::all_of(*writes, is_empty_if_skipped))
      return std::nullopt;
    rename(*writes, taken.yields, results);
    return writes;
  }

  // The array, and what each write makes of it in turn.
  static std::vector<ArrayId> versions_of(ArrayId array, const Writes& writes) {
    std::vector<ArrayId> versions{array};
    for (const Write& write : writes) {
      if (write.base == versions.back()) versions.push_back(write.result);
    }
    return versions;
  }

  // Whether the writes do just this: take each of `first`, by one or more of them, to the array beside it in `last`.
  static bool are_chains(const Writes& writes, const std::vector<ArrayId>& first, const std::vector<ArrayId>& last) {
    std::size_t count = 0;
    for (std::size_t k = 0; k < first.size(); ++k) {
      const std::vector<ArrayId> versions = versions_of(first[k], writes);
      if (versions.size() == 1 || versions.back() != last[k] || std::ranges::count(first, first[k]) > 1) return false;
      count += versions.size() - 1;
    }
    return count == writes.size();
  }

  // Whether every write and every load of the versions is at one position along an axis, which follows the index.
  bool keeps_to_slice(const Writes& writes, const std::vector<ArrayId>& versions, Expr index) const {
    const Write& first = *std::ranges::find(writes, versions[0], &Write::base);
    const std::size_t axis = axis_that_varies(first, index);
    if (axis == first.start.size()) return false;
    const ir::Polynomial slice(graph_, first.start[axis]);
    const auto is_outside = [&](ArrayId array, const std::vector<Expr>& position) {
      return std::ranges::count(versions, array) > 0 && ir::Polynomial(graph_, position[axis]) != slice;
    };
    return std::ranges::none_of(writes, [&](const Write& write) {
      return is_outside(write.base, write.start) ||
             std::ranges::any_of(ir::find_all(graph_, {&write.value, 1}, Op::load), [&](Expr load) {
               return is_outside(graph_[load].array(), graph_[load].operands) ||
                      (graph_[load].has_edges() && std::ranges::count(versions, graph_[load].array()) > 0);
             });
    });
  }

  bool take_index_as_axis(Write& write, const ir::Loop& loop) {
    const Expr index = index_of(loop);
    const auto varies = [&](Expr expr) { return depends_on(expr, index); };
    if (std::ranges::count_if(write.start, varies) != 1 || std::ranges::any_of(write.shape, varies) ||
        std::ranges::any_of(ir::find_all(graph_, {&write.value, 1}, Op::counter), varies))
      return false;
    const std::size_t axis = axis_that_varies(write, index);
    const ir::Polynomial slice(graph_, write.start[axis]);
    const auto stride = slice.terms().find({index});
    if (stride == slice.terms().end() || graph_.as_integer(write.shape[axis]) != 1) return false;
    const Expr first = (slice - ir::Polynomial(graph_, index) * stride->second).as_expr(graph_);
    if (varies(first) || !graph_.is_size(first)) return false;

    write.shape[axis] = not_negative(loop.count);
    write.start[axis] = first;
    write.step[axis] = stride->second;
    const Expr position = program_.identity(write.shape)[axis];
    write.value = ir::rewrite(graph_, graph_, {&write.value, 1}, [&](Expr old, std::span<const Expr> /*operands*/) {
      return old == index ? std::optional(position) : std::nullopt;
    })[0];
    return true;
  }

  void rename(Writes& writes, const std::vector<ArrayId>& from, const std::vector<ArrayId>& to) {
    const auto renamed = [&](ArrayId array) {
      const auto found = std::ranges::find(from, array);
      return found != from.end() ? to[found - from.begin()] : array;
    };
    for (Write& write : writes) {
      write.base = renamed(write.base);
      write.result = renamed(write.result);
      write.value = ir::rewrite(
          graph_, graph_, {&write.value, 1}, [&](Expr old, std::span<const Expr> operands) -> std::optional<Expr> {
            if (graph_[old].op != Op::load) return std::nullopt;
            return program_.load(renamed(graph_[old].array()), {operands.begin(), operands.end()}, graph_[old].edges());
          })[0];
    }
  }

  std::size_t axis_that_varies(const Write& write, Expr index) const {
    return std::ranges::find_if(write.start, [&](Expr each) { return depends_on(each, index); }) - write.start.begin();
  }
  bool depends_on(Expr expr, Expr index) const {
    return std::ranges::count(ir::post_order(graph_, {&expr, 1}), index) > 0;
  }
  Expr index_of(const ir::Loop& loop) { return graph_.variable(loop.index, DType::int64); }
  Expr not_negative(Expr count) { return graph_.apply(Op::maximum, {count, graph_.integer(0)}); }

  ir::Program& program_;
  ir::Graph& graph_;
  ir::Inliner inline_maps_;
};

bool are_worth_launches(const ir::Graph& graph, const Writes& writes, bool is_in_loop) {
  const auto is_too_large = [&](const Write& write) { return code_size(graph, {&write.value, 1}) > max_stage_size; };
  const auto is_heavy = [&](const Write& write) {
    const auto open_axes = std::ranges::count_if(write.shape, [&](Expr extent) { return !graph.as_integer(extent); });
    return open_axes >= (ir::find_all(graph, {&write.value, 1}, Op::loop).empty() ? 2 : 1);
  };
  return !writes.empty() && std::ranges::none_of(writes, is_too_large) &&
         (!is_in_loop || std::ranges::any_of(writes, is_heavy));
}

// Adds a Map and an Update for each write to the end of the table, and gives their places.
std::vector<std::size_t> define_writes(ir::Program& program, const Writes& writes) {
  const std::size_t opened = program.open_region();
  for (const Write& write : writes) {
    program.location = write.location;
    const ArrayId values = program.define_map({write.value}, write.shape)[0];
    program.define(ir::Update{write.base, values, write.start, write.step});
    program.definitions.back().results = {write.result};
    program.definer[slot(write.result)] = program.definitions.size() - 1;
  }
  return program.close_region(opened, {}).definitions;
}

// The table of definitions grows meanwhile, so each list of places is taken out of it, and put back.
bool parallelise_in(ir::Program& program, std::vector<std::size_t>& places, bool is_in_loop) {
  bool is_changed = false;
  for (const std::size_t place : std::exchange(places, {})) {
    ir::Definition definition = program.definitions[place];
    if (auto* const loop = std::get_if<ir::Loop>(&definition.operation)) {
      const std::optional<Writes> writes = LoopAnalysis(program, *loop).writes_of(*loop, definition.results);
      if (writes && are_worth_launches(program.graph, *writes, is_in_loop)) {
        std::ranges::copy(define_writes(program, *writes), std::back_inserter(places));
        is_changed = true;
        continue;
      }
      is_changed |= parallelise_in(program, loop->body.definitions, true);
    } else if (auto* const branch = std::get_if<ir::Branch>(&definition.operation)) {
      for (ir::Region& arm : branch->arms) is_changed |= parallelise_in(program, arm.definitions, is_in_loop);
    }
    program.definitions[place] = std::move(definition);
    places.push_back(place);
  }
  return is_changed;
}

}  // namespace

void parallelise_loops(ir::Program& program) {
  std::vector<std::size_t> top_level = program.top_level;
  if (!parallelise_in(program, top_level, false)) return;
  program.top_level = std::move(top_level);
  program = ir::compact(program);
}

}  // namespace weft::compiler
