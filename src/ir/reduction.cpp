#include "ir/reduction.hpp"

#include <array>
#include <functional>
#include <limits>

namespace weft::ir {
namespace {

// The most floats that one chain of additions takes before it joins a wider total.
constexpr std::int64_t sum_block = 256;

using Term = std::function<Expr(Expr position)>;

Expr accumulate(Graph& graph, Reduction kind, DType type, Expr count, const Term& term) {
  const Expr counter = graph.counter(count);
  const Expr next = graph.apply(operation_of(kind), {graph.carried(counter, 0, type), term(counter)});
  return graph.loop(counter, std::array{graph.constant(type, identity_of(kind, type))}, std::array{next})[0];
}

Expr sum_in_blocks(Graph& graph, DType type, Expr count, const Term& term) {
  const Expr block = graph.integer(sum_block);
  const Expr blocks = graph.apply(Op::div, {graph.add(count, graph.integer(sum_block - 1)), block});
  const Expr total = accumulate(graph, Reduction::sum, DType::float64, blocks, [&](Expr which) {
    const Expr start = graph.mul(which, block);
    const Expr length = graph.apply(Op::minimum, {graph.sub(count, start), block});
    const Expr part =
        accumulate(graph, Reduction::sum, type, length, [&](Expr k) { return term(graph.add(start, k)); });
    return graph.cast(part, DType::float64);
  });
  return graph.cast(total, type);
}

Expr find_extreme(Graph& graph, Reduction kind, DType type, Expr count, const Term& term) {
  // A narrow position takes half the vector registers.
  const std::optional<std::int64_t> known = graph.as_integer(count);
  const DType position_type = known && *known <= std::numeric_limits<std::int32_t>::max() ? DType::int32 : DType::int64;
  const Expr counter = graph.counter(count);
  const Expr best = graph.carried(counter, 0, type);
  const Expr value = term(counter);
  const Expr no_better =
      graph.apply(Op::le, kind == Reduction::argmin ? std::vector{best, value} : std::vector{value, best});
  const Expr wins =
      graph.apply(Op::bit_and, {graph.apply(Op::bit_not, {no_better}), graph.apply(Op::eq, {best, best})});
  const std::array initial{graph.constant(type, identity_of(kind, type)), graph.number(position_type, 0)};
  const std::array next{graph.select(wins, value, best), graph.select(wins, graph.cast(counter, position_type),
                                                                      graph.carried(counter, 1, position_type))};
  return graph.cast(graph.loop(counter, initial, next)[1], DType::int64);
}

}  // namespace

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
  const Term term = [&](Expr flat) {
    std::vector<Expr> position = program.identity(kept);
    const std::vector<Expr> inner = unflatten(graph, flat, removed);
    position.insert(position.begin() + reduce.first_axis, inner.begin(), inner.end());
    return program.load(reduce.source, std::move(position));
  };

  if (gives_position(reduce.kind)) return find_extreme(graph, reduce.kind, source.type, count, term);
  const bool may_be_long = graph.as_integer(count).value_or(sum_block + 1) > sum_block;
  if (reduce.kind == Reduction::sum && is_float(source.type) && may_be_long) {
    return sum_in_blocks(graph, source.type, count, term);
  }
  return accumulate(graph, reduce.kind, source.type, count, term);
}

std::vector<Expr> unflatten(Graph& graph, Expr flat, std::span<const Expr> shape) {
  std::vector<Expr> position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    position[axis] = graph.apply(Op::rem, {flat, shape[axis]});
    flat = graph.apply(Op::div, {flat, shape[axis]});
  }
  if (!shape.empty()) position[0] = graph.as_integer(shape[0]) == 1 ? graph.integer(0) : flat;
  return position;
}

}  // namespace weft::ir
