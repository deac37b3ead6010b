// Reads and writes at positions that other arrays give.
#include <fmt/core.h>

#include <limits>

#include "base/errors.hpp"
#include "frontends/array/checks.hpp"
#include "frontends/array/node.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/promote.hpp"
#include "frontends/array/shapes.hpp"
#include "frontends/array/unchecked.hpp"
#include "frontends/array/windows.hpp"
#include "weft/elementwise.hpp"
#include "weft/reduce.hpp"
#include "weft/views.hpp"

namespace weft {
namespace {

using ir::Expr;

Array widened_indices(std::string_view operation, const Array& indices) {
  if (!is_integer(indices.dtype())) refuse("{}: indices must be integers, not {}", operation, name_of(indices.dtype()));
  const bool may_wrap = indices.dtype() == DType::uint64;
  return cast(may_wrap ? minimum(indices, std::numeric_limits<std::int64_t>::max()) : indices, DType::int64);
}

// The indices as int64 counted from the front. The check that they are in range goes to `rules`.
Array checked_indices(std::string_view operation, const Array& indices, const Extent& extent, std::size_t axis,
                      lazy::ShapeRules& rules) {
  const Array wide = widened_indices(operation, indices);
  const std::string message = fmt::format("{}: index {{}} is out of range for axis {} of extent {{}}", operation, axis);
  const std::optional<std::int64_t> literal = lazy::as_integer_literal(indices);
  if (const auto known = extent.known(); literal && known) {
    if (*literal < -*known || *literal >= *known) refuse(fmt::runtime(message), *literal, *known);
    return *literal < 0 ? Array(extent + *literal) : indices;
  }
  rules.checks().push_back(lazy::check_each(wide >= -extent && wide < extent, wide, message, {extent}));
  return is_unsigned_integer(indices.dtype()) || literal >= 0 ? wide : where(wide < 0, wide + extent, wide);
}

// Replaces the axes from `first` on, one for each array of indices, by the indices' common shape.
Array gather_from(std::string_view operation, const Array& x, const std::vector<Array>& indices, std::size_t first,
                  std::optional<Edge> edge) {
  lazy::ShapeRules rules(operation);
  std::vector<Array> operands{x};
  ir::EdgeRules edges;
  for (const Array& each : indices) {
    const std::size_t axis = first + operands.size() - 1;
    edges.at(axis) = edge;
    operands.push_back(edge ? widened_indices(operation, each)
                            : checked_indices(operation, each, x.shape()[axis], axis, rules));
    if (edge && edge != Edge::zero) {
      rules.checks().push_back(lazy::assertion(Array(x.shape()[axis]) > 0 || Array(each.size()) == 0,
                                               fmt::format("{}: axis {} has no elements", operation, axis), {}));
    }
    // Inside a fold the check comes after the reads, so an edge rule must keep them in bounds.
    if (!edge && lazy::node_of(each).is_in_fold()) edges.at(axis) = Edge::zero;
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
  const bool elementwise = !lazy::node_of(x).is_in_fold() && indices.size() == x.shape().size();
  return lazy::make_by_parts(
      operation,
      {lazy::Formula{element, elementwise}, x.dtype(), std::move(shape), std::move(operands), {}, rules.checks()});
}

// Converts the values to the base's type. Refuses if promoting the two would give another type.
Array for_base(std::string_view operation, const Array& values, const Array& base, bool is_allowed = true) {
  if (!is_allowed || lazy::common_type(std::array{base, values}) != base.dtype())
    refuse("{}: {} cannot be put into {}; cast one of them", operation, name_of(values.dtype()), name_of(base.dtype()));
  return lazy::convert(values, base.dtype());
}

// Whether `count` positions, from `start` on in steps of `step`, lie on an axis. Nothing here can overflow.
Array window_fits(const Array& start, const Array& count, std::int64_t step, const Array& extent) {
  const Array room = step > 0 ? extent - 1 - start : start;
  return start >= 0 && start < extent && count - 1 <= floor_divide(room, std::abs(step));
}

// The operands are the base, the positions and the values.
Array scatter_unchecked(std::string_view operation, ir::Reduction kind, const std::vector<Array>& operands,
                        const std::vector<Array>& checks) {
  const lazy::Collective scattering{
      [kind](auto arrays, auto) { return ir::Scatter{kind, arrays[0], arrays[1], arrays[2]}; }};
  const auto make = kind == ir::Reduction::sum ? lazy::make_by_parts : lazy::make;
  return make(operation, {scattering, operands[0].dtype(), operands[0].shape(), operands, {}, checks});
}

Array scatter(std::string_view operation, ir::Reduction kind, const Array& base, const Array& indices,
              const Array& values) {
  if (base.rank() != 1)
    refuse("{}: the base must be a vector, not of shape {}", operation, lazy::describe(base.shape()));
  const Array converted =
      for_base(operation, values, base, kind != ir::Reduction::sum || base.dtype() != DType::boolean);
  lazy::ShapeRules rules(operation);
  const Shape shape = rules.broadcast(indices.shape(), values.shape());
  const Shape flat{lazy::product_of(shape)};
  const auto spread = [&](const Array& x) { return reshape(broadcast_to(x, shape), flat); };
  const Array positions = spread(checked_indices(operation, indices, base.extent(0), 0, rules));
  return scatter_unchecked(operation, kind, {base, positions, spread(converted)}, rules.checks());
}

}  // namespace

Extent lazy::position_in(const Array& index, const Extent& extent, std::size_t axis) {
  ShapeRules rules("index");
  const Array position = checked_indices("index", index, extent, axis, rules);
  return Extent(rules.checks().empty() ? position : attach(position, rules.checks()[0]));
}

Array lazy::write_window(const Array& x, const std::vector<Extent>& start, const Array& values,
                         const std::vector<std::int64_t>& steps, std::vector<Array> checks) {
  const auto define = [steps](std::span<const ir::ArrayId> arrays, std::span<const Expr> sizes) {
    return ir::Update{arrays[0], arrays[1], {sizes.begin(), sizes.end()}, steps};
  };
  return make_by_parts("update",
                       {Collective{define, 1, true}, x.dtype(), x.shape(), {x, values}, start, std::move(checks)});
}

Array lazy::write_at(const Array& x, const Array& positions, const Array& values, std::vector<Array> checks) {
  const auto define = [](auto arrays, auto) { return ir::UpdateAt{arrays[0], arrays[1], arrays[2]}; };
  return make_by_parts(
      "update_at", {Collective{define, 1, true}, x.dtype(), x.shape(), {x, positions, values}, {}, std::move(checks)});
}

Array lazy::add_at(const Array& base, const Array& positions, const Array& values) {
  return scatter_unchecked("scatter_add", ir::Reduction::sum, {base, positions, values}, {});
}

Array scatter_add(const Operand& base, const Array& indices, const Array& values) {
  return scatter("scatter_add", ir::Reduction::sum, base, indices, values);
}
Array scatter_min(const Operand& base, const Array& indices, const Array& values) {
  return scatter("scatter_min", ir::Reduction::min, base, indices, values);
}
Array scatter_max(const Operand& base, const Array& indices, const Array& values) {
  return scatter("scatter_max", ir::Reduction::max, base, indices, values);
}

Array update(const Operand& x, const std::vector<Extent>& start, const Array& values,
             const std::vector<std::int64_t>& steps) {
  constexpr std::string_view operation = "update";
  const std::size_t rank = x.shape().size();
  if (start.size() != rank || values.shape().size() > rank || (!steps.empty() && steps.size() != rank)) {
    refuse("{}: an array of shape {} takes {} starts and steps, and values of at most as many axes", operation,
           lazy::describe(x.shape()), rank);
  }
  const std::vector<std::int64_t> step = steps.empty() ? std::vector<std::int64_t>(rank, 1) : steps;
  Array window = for_base(operation, values, x);
  while (window.rank() < x.rank()) window = expand_dims(window, 0);
  std::vector<Array> checks;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (step[axis] == 0 || step[axis] == std::numeric_limits<std::int64_t>::min())
      refuse("{}: a step is {}", operation, step[axis]);
    const Extent& count = window.shape()[axis];
    checks.push_back(lazy::assertion(
        window_fits(start[axis], count, step[axis], x.shape()[axis]) || Array(window.size()) == 0,
        fmt::format("{}: {{}} elements from position {{}} on are out of range for axis {} of extent {{}}", operation,
                    axis),
        {count, start[axis], x.shape()[axis]}));
  }
  return lazy::write_window(x, start, window, step, checks);
}

Array update_at(const Operand& x, const std::vector<Array>& indices, const Array& values) {
  constexpr std::string_view operation = "update_at";
  if (indices.empty() || indices.size() > x.shape().size())
    refuse("{}: {} index arrays for {} axes", operation, indices.size(), x.rank());
  lazy::ShapeRules rules(operation);
  Array positions = cast(0, DType::int64);
  for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
    const Extent& extent = x.shape()[axis];
    positions =
        axis < indices.size()
            ? positions * extent + cast(checked_indices(operation, indices[axis], extent, axis, rules), DType::int64)
            : expand_dims(positions, -1) * extent + iota(extent);
  }
  const Array spread = flatten(broadcast_to(for_base(operation, values, x), positions.shape()));
  return lazy::write_at(x, reshape(positions, spread.shape()), spread, rules.checks());
}

Array nonzero(const Operand& condition) {
  const Array mask = flatten(cast(condition, DType::boolean));
  const lazy::Collective compacting{[](auto arrays, auto) { return ir::Compact{arrays[0]}; }};
  if (lazy::node_of(mask).is_in_fold()) refuse("nonzero cannot depend on the row of a fold");
  return lazy::make("nonzero", {compacting, DType::int64, {Extent(sum(mask))}, {mask}});
}

Array compact(const Operand& x, const Array& keep) {
  if (x.rank() == 0 || keep.rank() != 1) {
    refuse("compact: a mask of shape {} cannot pick rows of {}", lazy::describe(keep.shape()),
           lazy::describe(x.shape()));
  }
  return take(x, nonzero(broadcast_to(keep, {x.extent(0)})), 0, Edge::zero);
}

Array take(const Operand& x, const Array& indices, int axis, std::optional<Edge> edge) {
  return gather_from("take", x, {indices}, lazy::normalise_axis("take", axis, x.rank()), edge);
}

Array gather(const Operand& x, const std::vector<Array>& indices, std::optional<Edge> edge) {
  if (indices.size() > x.shape().size()) refuse("gather: {} index arrays for {} axes", indices.size(), x.rank());
  return gather_from("gather", x, indices, 0, edge);
}

}  // namespace weft
