#include "autodiff/adjoints.hpp"

#include <algorithm>

#include "ir/traverse.hpp"

namespace weft::autodiff {
namespace {

constexpr std::int64_t most_in_tiny_array = 64;
constexpr std::int64_t most_across_thin_window = 16;

}  // namespace

void Adjoints::add(ArrayId array, ArrayId adjoint) {
  add(array, builder_.load(adjoint, builder_.program.identity(builder_.shape_of(array))));
}

std::optional<ArrayId> Adjoints::take(ArrayId array) {
  if (!has(array)) return std::nullopt;
  const Sum sum = std::move(sums_.extract(array).mapped());
  std::optional<Term> total;
  for (const Term& term : sum.terms) total = total ? *total + term : term;
  ArrayId adjoint = total ? builder_.map(builder_.shape_of(array), *total) : builder_.zeros_like(array);
  for (const Window& window : sum.windows) {
    const Term added = element_in_window(builder_, adjoint, window) + builder_.element(window.values);
    const ArrayId values = builder_.map(builder_.shape_of(window.values), added);
    adjoint = builder_.like(adjoint, ir::Update{adjoint, values, window.start, window.step});
  }
  return adjoint;
}

ArrayId Adjoints::take_or_zeros(ArrayId array) {
  const std::optional<ArrayId> adjoint = take(array);
  return adjoint ? *adjoint : builder_.zeros_like(array);
}

bool has_computed_variable(const ir::Program& program, std::span<const Expr> sizes) {
  return std::ranges::any_of(ir::find_all(program.graph, sizes, Op::variable), [&](Expr variable) {
    return program.variables[slot(program.variable_of(variable))].kind == ir::Variable::Kind::computed;
  });
}

bool is_thin(const ir::Program& program, const Shape& window, std::span<const Expr> start, ArrayId array) {
  const ir::Graph& graph = program.graph;
  const Shape& shape = program[array].shape;
  const auto length = [&](Expr extent) {
    return std::min(graph.as_integer(extent).value_or(most_in_tiny_array + 1), most_in_tiny_array + 1);
  };
  std::int64_t count = 1;
  bool is_narrow = false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    count *= length(shape[axis]);
    is_narrow |= length(window[axis]) <= most_across_thin_window && length(shape[axis]) >= 4 * length(window[axis]);
  }
  return count > most_in_tiny_array && (is_narrow || has_computed_variable(program, start));
}

Term element_in_window(Builder& builder, ArrayId array, const Window& window) {
  Position position = builder.program.identity(builder.shape_of(window.values));
  for (std::size_t axis = 0; axis < position.size(); ++axis)
    position[axis] =
        (builder.term(position[axis]) * builder.integer(window.step[axis]) + builder.term(window.start[axis])).expr();
  return builder.load(array, position);
}

}  // namespace weft::autodiff
