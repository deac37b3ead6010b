// Reads at positions that other arrays give.
#include <fmt/core.h>

#include <limits>

#include "array/checks.hpp"
#include "array/node.hpp"
#include "array/shapes.hpp"
#include "base/errors.hpp"
#include "weft/elementwise.hpp"
#include "weft/views.hpp"

namespace weft {
namespace {

using ir::Expr;

// The indices as int64 counted from the front. The check that they are in range goes to `rules`.
Array checked_indices(std::string_view operation, const Array& indices, const Extent& extent, std::size_t axis,
                      lazy::ShapeRules& rules) {
  if (!is_integer(indices.dtype())) refuse("{}: indices must be integers, not {}", operation, name_of(indices.dtype()));
  const std::string message = fmt::format("{}: index {{}} is out of range for axis {} of extent {{}}", operation, axis);
  const std::optional<std::int64_t> literal = lazy::as_integer_literal(indices);
  if (const auto known = extent.known(); literal && known) {
    if (*literal < -*known || *literal >= *known) refuse(fmt::runtime(message), *literal, *known);
    return *literal < 0 ? Array(extent + *literal) : indices;
  }
  const Array narrow =
      indices.dtype() == DType::uint64 ? minimum(indices, std::numeric_limits<std::int64_t>::max()) : indices;
  const Array wide = cast(narrow, DType::int64);
  rules.checks().push_back(lazy::check_each(wide >= -extent && wide < extent, wide, message, {extent}));
  return is_unsigned_integer(indices.dtype()) || literal >= 0 ? wide : where(wide < 0, wide + extent, wide);
}

// Replaces the axes from `first` on, one for each array of indices, by the indices' common shape.
Array gather_from(std::string_view operation, const Array& x, const std::vector<Array>& indices, std::size_t first) {
  lazy::ShapeRules rules(operation);
  std::vector<Array> operands{x};
  ir::EdgeRules edges;
  for (const Array& each : indices) {
    const std::size_t axis = first + operands.size() - 1;
    operands.push_back(checked_indices(operation, each, x.shape()[axis], axis, rules));
    // Inside a fold the check comes after the reads, which must not stray meanwhile.
    if (!lazy::node_of(each).scopes.empty()) edges.at(axis) = Edge::zero;
  }
  const Shape inner = rules.broadcast(std::span(operands).subspan(1));
  const auto before = static_cast<std::ptrdiff_t>(first);
  Shape shape = x.shape();
  shape.insert(shape.erase(shape.begin() + before, shape.begin() + before + std::ssize(indices)), inner.begin(),
               inner.end());

  const auto element = [before, edges, count = indices.size(), rank = std::ssize(inner)](lazy::ElementContext& at) {
    const std::vector<Expr>& index = at.index();
    std::vector<Expr> position(index.begin(), index.begin() + before);
    for (std::size_t k = 1; k <= count; ++k)
      position.push_back(at.read_broadcast(k, std::span(index).subspan(before, rank)));
    position.insert(position.end(), index.begin() + before + rank, index.end());
    return at.read_at(0, std::move(position), edges);
  };
  // A lookup in a whole table is elementwise in its indices, so those may be what a fold carries.
  const bool elementwise = lazy::node_of(x).scopes.empty() && indices.size() == x.shape().size();
  return lazy::make(
      operation,
      {lazy::Formula{element, elementwise}, x.dtype(), std::move(shape), std::move(operands), {}, rules.checks()});
}

}  // namespace

Array take(const Array& x, const Array& indices, int axis) {
  return gather_from("take", x, {indices}, lazy::normalise_axis("take", axis, x.rank()));
}

Array gather(const Array& x, const std::vector<Array>& indices) {
  if (indices.size() > x.shape().size()) refuse("gather: {} index arrays for {} axes", indices.size(), x.rank());
  return gather_from("gather", x, indices, 0);
}

}  // namespace weft
