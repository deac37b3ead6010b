#include "ir/reduction.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <utility>

#include "ir/index/flat.hpp"
#include "ir/rewrite.hpp"

namespace weft::ir {
namespace {

// A long float sum adds blocks of this many elements in their own type, and the blocks' totals in float64.
constexpr std::int64_t sum_block = 256;

Expr accumulate(Graph& graph, Reduction kind, DType type, Expr count, const Term& term) {
  const Expr counter = graph.counter(count);
  const Expr total = graph.carried(counter, 0, type);
  const Expr value = term(counter);
  const std::vector<Expr>& factors = graph[value].operands;
  const bool contracts = kind == Reduction::sum && is_float(type) && graph[value].op == Op::mul;
  const Expr next = contracts ? graph.apply(Op::fma, {factors[0], factors[1], total})
                              : graph.apply(operation_of(kind), {total, value});
  return graph.loop(counter, std::array{graph.constant(type, identity_of(kind, type))}, std::array{next})[0];
}

Expr count_blocks(Graph& graph, Expr count, std::int64_t block) {
  return graph.apply(Op::div, {graph.add(count, graph.integer(block - 1)), graph.integer(block)});
}

// The start and the length of block number `which`.
std::pair<Expr, Expr> block_of(Graph& graph, Expr count, std::int64_t block, Expr which) {
  const Expr start = graph.mul(which, graph.integer(block));
  return {start, graph.apply(Op::minimum, {graph.sub(count, start), graph.integer(block)})};
}

Expr sum_in_blocks(Graph& graph, DType type, Expr count, const Term& term) {
  const Expr total =
      accumulate(graph, Reduction::sum, DType::float64, count_blocks(graph, count, sum_block), [&](Expr which) {
        const auto [start, length] = block_of(graph, count, sum_block, which);
        const Term shifted = [&, first = start](Expr k) { return term(graph.add(first, k)); };
        return graph.cast(accumulate(graph, Reduction::sum, type, length, shifted), DType::float64);
      });
  return graph.cast(total, type);
}

// The best of `initial` and the terms, and as an int32 the first position that has it, or -1 if none beats `initial`.
std::vector<Expr> search(Graph& graph, Reduction kind, Expr initial, Expr count, const Term& term) {
  const Expr counter = graph.counter(count);
  const Expr best = graph.carried(counter, 0, graph[initial].type);
  const Expr value = term(counter);
  const Expr no_better =
      graph.apply(Op::le, kind == Reduction::argmin ? std::vector{best, value} : std::vector{value, best});
  const Expr wins =
      graph.apply(Op::bit_and, {graph.apply(Op::bit_not, {no_better}), graph.apply(Op::eq, {best, best})});
  // A select on `wins` would put its two comparisons on the loop-carried dependency chain.
  const Expr next_best = graph.apply(operation_of(kind), {best, value});
  const Expr position = graph.select(wins, graph.cast(counter, DType::int32), graph.carried(counter, 1, DType::int32));
  return graph.loop(counter, std::array{initial, graph.number(DType::int32, -1)}, std::array{next_best, position});
}

// A 32-bit position takes half the vector registers, so a search that may be longer than that goes in blocks.
Expr find_extreme(Graph& graph, Reduction kind, DType type, Expr count, const Term& term) {
  constexpr std::int64_t search_block = std::int64_t{1} << 30;
  const Expr worst = graph.constant(type, identity_of(kind, type));
  if (graph.as_integer(count).value_or(search_block + 1) <= search_block) {
    return graph.apply(Op::maximum,
                       {graph.cast(search(graph, kind, worst, count, term)[1], DType::int64), graph.integer(0)});
  }
  const Expr which = graph.counter(count_blocks(graph, count, search_block));
  const auto [start, length] = block_of(graph, count, search_block, which);
  const Term shifted = [&, first = start](Expr k) { return term(graph.add(first, k)); };
  const std::vector<Expr> found = search(graph, kind, graph.carried(which, 0, type), length, shifted);
  const Expr within = graph.cast(found[1], DType::int64);
  const Expr position = graph.select(graph.apply(Op::lt, {within, graph.integer(0)}),
                                     graph.carried(which, 1, DType::int64), graph.add(start, within));
  return graph.loop(which, std::array{worst, graph.integer(0)}, std::array{found[0], position})[1];
}

}  // namespace

bool is_innermost(const Graph& graph, const Shape& shape, int end_axis) {
  return std::all_of(shape.begin() + end_axis, shape.end(), [&](Expr extent) { return graph.as_integer(extent) == 1; });
}

int outermost_axis(const Program& program, const Reduce& reduce) {
  int axis = reduce.first_axis;
  while (axis + 1 < reduce.end_axis && program.graph.as_integer(program[reduce.source].shape[axis]) == 1) ++axis;
  return axis;
}

Leaves leaves_of(const Program& program, const Reduce& reduce, const Point& extents) {
  const bool is_row = is_innermost(program.graph, program[reduce.source].shape, reduce.end_axis);
  Leaves leaves{reduce.end_axis - 1, 1, 0, is_row ? row_lanes : 1};
  const std::int64_t capacity = is_row ? row_leaf : column_leaf;
  while (leaves.axis > outermost_axis(program, reduce) && extents.at(leaves.axis) <= capacity / leaves.group)
    leaves.group *= std::max<std::int64_t>(extents.at(leaves.axis--), 1);
  leaves.length = static_cast<std::int64_t>(std::bit_floor(to_bits(capacity / leaves.group)));
  return leaves;
}

// Equal floats differ only as the two zeros do, in the sign bit.
Bits join(Reduction kind, DType type, Bits a, Bits b) {
  const Op op = operation_of(kind);
  if ((op == Op::minimum || op == Op::maximum) && evaluate(Op::eq, type, a, b) != 0)
    return op == Op::minimum ? a | b : a & b;
  return evaluate(op, type, a, b);
}

Bits identity_of(Reduction kind, DType type) {
  switch (operation_of(kind)) {
    case Op::add: return 0;
    case Op::mul: return convert(1, DType::int64, type);
    case Op::minimum: return highest(type);
    default: return lowest(type);
  }
}

Op operation_of(Reduction kind) {
  switch (kind) {
    case Reduction::sum: return Op::add;
    case Reduction::product: return Op::mul;
    case Reduction::min:
    case Reduction::argmin: return Op::minimum;
    default: return Op::maximum;
  }
}

Expr reduction_as_loop(Program& program, const Reduce& reduce) {
  Graph& graph = program.graph;
  const ArrayType source = program[reduce.source];
  const Shape removed(source.shape.begin() + reduce.first_axis, source.shape.begin() + reduce.end_axis);
  Shape kept = source.shape;
  kept.erase(kept.begin() + reduce.first_axis, kept.begin() + reduce.end_axis);

  Expr count = graph.integer(1);
  for (const Expr extent : removed) count = graph.mul(count, extent);
  const bool is_empty = std::ranges::count(removed, graph.integer(0)) > 0;
  const Term term = [&](Expr flat) {
    // A load from an empty array may fold to one position, and would then be hoisted out of the loop that never runs.
    if (is_empty) return graph.constant(source.type, identity_of(reduce.kind, source.type));
    std::vector<Expr> position = program.identity(kept);
    const std::vector<Expr> inner = unflatten(graph, flat, removed);
    position.insert(position.begin() + reduce.first_axis, inner.begin(), inner.end());
    const auto* map = std::get_if<Map>(&program.definition_of(reduce.source).operation);
    const bool is_product = map != nullptr && map->values.size() == 1 && graph[map->values[0]].op == Op::mul;
    return is_product ? substitute(graph, map->values, position)[0] : program.load(reduce.source, std::move(position));
  };

  if (gives_position(reduce.kind)) return find_extreme(graph, reduce.kind, source.type, count, term);
  if (reduce.kind == Reduction::sum) return sum_as_loop(graph, source.type, count, term);
  return accumulate(graph, reduce.kind, source.type, count, term);
}

Expr sum_as_loop(Graph& graph, DType type, Expr count, const Term& term) {
  const bool may_be_long = graph.as_integer(count).value_or(sum_block + 1) > sum_block;
  return is_float(type) && may_be_long ? sum_in_blocks(graph, type, count, term)
                                       : accumulate(graph, Reduction::sum, type, count, term);
}

}  // namespace weft::ir
