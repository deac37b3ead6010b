// Slices, reshapes and transposes.
#include "weft/views.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/errors.hpp"
#include "frontends/array/checks.hpp"
#include "frontends/array/node.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/shapes.hpp"
#include "frontends/array/windows.hpp"
#include "ir/index/flat.hpp"
#include "weft/elementwise.hpp"

namespace weft {
namespace {

using ir::Expr;
using lazy::describe;
using lazy::ElementContext;

// A slice's bound counted from the front, and no further on than `high`. It may lie before the front.
Extent from_front(const Extent& bound, const Extent& extent, const Extent& high) {
  if (const auto known = bound.known()) return *known < 0 ? extent + bound : minimum(bound, high);
  return Extent(where(Array(bound) < 0, extent + bound, minimum(bound, high)));
}

Shape without_ones(Shape shape) {
  std::erase_if(shape, [](const Extent& extent) { return extent.known() == 1; });
  return shape;
}

Shape infer_extent(const Array& x, Shape shape, lazy::ShapeRules& rules) {
  const auto is_open = [](const Extent& extent) { return extent.known() == -1; };
  const std::string mismatch = fmt::format("{} cannot take the shape {}", describe(x.shape()), describe(shape));
  if (std::ranges::count_if(shape, is_open) > 1) refuse("reshape: only one extent may be -1");
  if (const auto open = std::ranges::find_if(shape, is_open); open != shape.end()) {
    *open = 1;
    const Extent rest = lazy::product_of(shape);
    rules.expect_not_empty(rest, "-1 cannot stand beside an extent of 0");
    *open = x.size() / rest;
  }
  rules.expect_not_negative(shape);
  rules.unify(x.size(), lazy::product_of(shape), mismatch);
  return shape;
}

}  // namespace

std::pair<Extent, Extent> lazy::slice_range(const Extent& extent, const std::optional<Extent>& start,
                                            const std::optional<Extent>& stop, std::int64_t step) {
  if (step == 0) refuse("slice: the step is 0");
  Extent first = 0;
  Extent span = 0;
  if (step > 0) {
    // A known start stays as it is, so that its offset is a constant; past the end, the slice is empty anyway.
    if (start) first = start->known().value_or(-1) >= 0 ? *start : maximum(from_front(*start, extent, extent), 0);
    span = (stop ? from_front(*stop, extent, extent) : extent) - first;
  } else {
    first = start ? from_front(*start, extent, extent - 1) : extent - 1;
    span = first - (stop ? maximum(from_front(*stop, extent, extent - 1), -1) : -1);
  }
  const Extent stride = maximum(Extent(step), -Extent(step));
  return {first, ((!start && !stop ? extent : maximum(span, 0)) + (stride - 1)) / stride};
}

Array lazy::read_window(const Array& x, const Shape& shape, const std::vector<Extent>& start,
                        const std::vector<Extent>& steps, const std::vector<int>& axes) {
  std::vector<Extent> sizes = start;
  sizes.insert(sizes.end(), steps.begin(), steps.end());
  const auto element = [axes](ElementContext& at) {
    std::vector<Expr> position;
    for (std::size_t k = 0; k < axes.size(); ++k) {
      const Expr along = axes[k] < 0 ? at.graph().integer(0) : at.index()[axes[k]];
      position.push_back(at.graph().add(at.graph().mul(along, at.size(axes.size() + k)), at.size(k)));
    }
    return at.read(0, std::move(position));
  };
  return make_by_parts("index", {Formula{element}, x.dtype(), shape, {x}, std::move(sizes)});
}

Array slice(const Operand& x, int axis, const std::optional<Extent>& start, const std::optional<Extent>& stop,
            std::int64_t step) {
  const std::size_t along = lazy::normalise_axis("slice", axis, x.rank());
  const auto [first, count] = lazy::slice_range(x.shape()[along], start, stop, step);
  Shape shape = x.shape();
  shape[along] = count;
  const auto element = [=](ElementContext& at) {
    std::vector<Expr> position = at.index();
    position[along] = at.graph().add(at.graph().mul(position[along], at.graph().integer(step)), at.size(0));
    return at.read(0, std::move(position));
  };
  return lazy::make_by_parts("slice", {lazy::Formula{element}, x.dtype(), std::move(shape), {x}, {first}});
}

Array flip(const Operand& x, int axis) { return slice(x, axis, {}, {}, -1); }

Array reshape(const Operand& x, const Shape& shape) {
  lazy::ShapeRules rules("reshape");
  const Shape target = infer_extent(x, shape, rules);

  // Axes of extent 1 are left out, and those that agree at either end keep their positions. The rest go through
  // their row-major number.
  const Shape from = without_ones(x.shape());
  const Shape to = without_ones(target);
  const auto equal = [](const Extent& a, const Extent& b) { return lazy::surely_equal(a, b); };
  const auto front = std::ranges::mismatch(from, to, equal).in1 - from.begin();
  const auto back =
      std::mismatch(from.rbegin(), from.rend() - front, to.rbegin(), to.rend() - front, equal).first - from.rbegin();
  Shape sizes = x.shape();
  sizes.insert(sizes.end(), target.begin(), target.end());

  const auto element = [front, back, rank = x.shape().size()](ElementContext& at) {
    ir::Graph& graph = at.graph();
    const auto is_one = [&](std::size_t which) { return graph.as_integer(at.size(which)) == 1; };
    std::vector<Expr> index;
    std::vector<Expr> new_extents;
    std::vector<Expr> old_extents;
    for (std::size_t axis = 0; axis < at.index().size(); ++axis) {
      if (is_one(rank + axis)) continue;
      index.push_back(at.index()[axis]);
      new_extents.push_back(at.size(rank + axis));
    }
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (!is_one(axis)) old_extents.push_back(at.size(axis));
    }
    Expr flat = graph.integer(0);
    for (auto k = front; k < std::ssize(index) - back; ++k) flat = graph.add(graph.mul(flat, new_extents[k]), index[k]);
    const std::vector<Expr> middle =
        ir::unflatten(graph, flat, {old_extents.begin() + front, old_extents.end() - back});
    index.insert(index.erase(index.begin() + front, index.end() - back), middle.begin(), middle.end());
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (is_one(axis)) index.insert(index.begin() + static_cast<std::ptrdiff_t>(axis), graph.integer(0));
    }
    return at.read(0, std::move(index));
  };
  return lazy::make_by_parts("reshape",
                             {lazy::Formula{element}, x.dtype(), target, {x}, std::move(sizes), rules.checks()});
}

Array flatten(const Operand& x) { return x.rank() == 1 ? Array(x) : reshape(x, {x.size()}); }

Array strided(const Operand& vector, const Shape& shape, const std::vector<Extent>& strides, const Extent& offset) {
  if (vector.rank() != 1) refuse("strided: it takes a vector, not the shape {}", describe(vector.shape()));
  if (strides.size() != shape.size()) refuse("strided: {} strides do not suit {} axes", strides.size(), shape.size());
  lazy::ShapeRules rules("strided");
  rules.expect_not_negative(shape);
  // The ends are found in float64, which is exact within any vector and cannot wrap round into one.
  Array first = cast(offset, DType::float64);
  Array last = first;
  Array is_empty = false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Array span = cast(shape[axis] - 1, DType::float64) * strides[axis];
    first = first + minimum(span, 0);
    last = last + maximum(span, 0);
    is_empty = is_empty || shape[axis] == 0;
  }
  rules.checks().push_back(lazy::assertion(is_empty || (first >= 0 && last < vector.size()),
                                           "strided: the view reaches from element {} to {} of a vector of {}",
                                           {cast(first, DType::int64), cast(last, DType::int64), vector.size()}));
  std::vector<Extent> sizes = strides;
  sizes.push_back(offset);
  const auto element = [](ElementContext& at) {
    Expr position = at.size(at.index().size());
    for (std::size_t axis = 0; axis < at.index().size(); ++axis)
      position = at.graph().add(position, at.graph().mul(at.index()[axis], at.size(axis)));
    return at.read(0, {position});
  };
  return lazy::make_by_parts(
      "strided", {lazy::Formula{element}, vector.dtype(), shape, {vector}, std::move(sizes), rules.checks()});
}

Array expand_dims(const Operand& x, int axis) {
  const auto along = static_cast<std::ptrdiff_t>(lazy::normalise_axis("expand_dims", axis, x.rank() + 1));
  Shape shape = x.shape();
  shape.insert(shape.begin() + along, 1);
  const auto element = [=](ElementContext& at) {
    std::vector<Expr> position = at.index();
    position.erase(position.begin() + along);
    return at.read(0, std::move(position));
  };
  return lazy::make_by_parts("expand_dims", {lazy::Formula{element}, x.dtype(), std::move(shape), {x}});
}

Array broadcast_to(const Operand& x, const Shape& shape) {
  lazy::ShapeRules rules("broadcast_to");
  if (!lazy::surely_equal(shape, x.shape())) rules.expect_not_negative(shape);
  const std::string mismatch = fmt::format("{} does not broadcast to {}", describe(x.shape()), describe(shape));
  if (x.shape().size() > shape.size()) refuse("broadcast_to: {}", mismatch);
  for (int k = 1; k <= x.rank(); ++k) {
    if (x.extent(-k).known() != 1) rules.unify(x.extent(-k), *(shape.end() - k), mismatch);
  }
  return lazy::make_by_parts("broadcast_to",
                             {lazy::Elementwise{ir::Op::cast}, x.dtype(), shape, {x}, {}, rules.checks()});
}

Array transpose(const Operand& x, std::vector<int> order) {
  std::vector<int> axes(x.shape().size());
  std::iota(axes.begin(), axes.end(), 0);
  if (order.empty()) order.assign(axes.rbegin(), axes.rend());
  for (int& axis : order) axis = static_cast<int>(lazy::normalise_axis("transpose", axis, x.rank()));
  if (!std::ranges::is_permutation(order, axes)) {
    refuse("transpose: [{}] is not an order of {} axes", fmt::join(order, ", "), x.rank());
  }
  Shape shape;
  for (const int axis : order) shape.push_back(x.extent(axis));
  const auto element = [order](ElementContext& at) {
    std::vector<Expr> position(order.size());
    for (std::size_t k = 0; k < order.size(); ++k) position[order[k]] = at.index()[k];
    return at.read(0, std::move(position));
  };
  return lazy::make_by_parts("transpose", {lazy::Formula{element}, x.dtype(), std::move(shape), {x}});
}

}  // namespace weft
