#include "weft/reduce.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/errors.hpp"
#include "frontends/array/node.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/promote.hpp"
#include "frontends/array/shapes.hpp"
#include "frontends/array/unchecked.hpp"
#include "weft/elementwise.hpp"
#include "weft/views.hpp"

namespace weft {
namespace {

using ir::Reduction;

// Ascending, and counted from 0.
std::vector<int> resolve_axes(std::string_view operation, const Axes& axes, int rank) {
  std::vector<int> list = axes.list();
  if (list.empty()) {
    list.resize(rank);
    std::iota(list.begin(), list.end(), 0);
  }
  for (int& axis : list) axis = static_cast<int>(lazy::normalise_axis(operation, axis, rank));
  std::ranges::sort(list);
  if (const auto twice = std::ranges::adjacent_find(list); twice != list.end()) {
    refuse("{}: axis {} is named twice", operation, *twice);
  }
  return list;
}

enum class IfEmpty : std::uint8_t { identity, error };

// One IR reduction for each run of adjacent axes, from the last.
Array reduce(std::string_view operation, Reduction kind, Array x, const Axes& axes, IfEmpty if_empty) {
  std::vector<int> list = resolve_axes(operation, axes, x.rank());
  while (!list.empty()) {
    const int end = list.back() + 1;
    int first = end;
    for (; !list.empty() && list.back() == first - 1; list.pop_back()) --first;

    lazy::ShapeRules rules(operation);
    Shape shape = x.shape();
    for (int axis = first; axis < end && if_empty == IfEmpty::error; ++axis) {
      rules.expect_not_empty(shape[axis], "an axis has no elements");
    }
    shape.erase(shape.begin() + first, shape.begin() + end);
    const DType type = ir::gives_position(kind) ? DType::int64 : x.dtype();
    const auto make = kind == Reduction::sum ? lazy::make_by_parts : lazy::make;
    x = make(operation, {lazy::Reducing{kind, first, end}, type, std::move(shape), {x}, {}, rules.checks()});
  }
  return x;
}

Array position_of(std::string_view operation, Reduction kind, const Array& x, std::optional<int> axis) {
  if (axis) return reduce(operation, kind, x, *axis, IfEmpty::error);
  return reduce(operation, kind, x.rank() == 0 ? flatten(x) : x, {}, IfEmpty::error);
}

}  // namespace

Array sum(const Operand& x, const Axes& axes) {
  return reduce("sum", Reduction::sum, lazy::widened(x), axes, IfEmpty::identity);
}
Array product(const Operand& x, const Axes& axes) {
  return reduce("product", Reduction::product, lazy::widened(x), axes, IfEmpty::identity);
}
Array all(const Operand& x, const Axes& axes) {
  return reduce("all", Reduction::min, cast(x, DType::boolean), axes, IfEmpty::identity);
}
Array any(const Operand& x, const Axes& axes) {
  return reduce("any", Reduction::max, cast(x, DType::boolean), axes, IfEmpty::identity);
}
Array min(const Operand& x, const Axes& axes) { return reduce("min", Reduction::min, x, axes, IfEmpty::error); }
Array max(const Operand& x, const Axes& axes) { return reduce("max", Reduction::max, x, axes, IfEmpty::error); }
Array lazy::min_or_identity(const Array& x, const Axes& axes) {
  return reduce("min", Reduction::min, x, axes, IfEmpty::identity);
}
Array lazy::max_or_identity(const Array& x, const Axes& axes) {
  return reduce("max", Reduction::max, x, axes, IfEmpty::identity);
}
Array argmin(const Operand& x, std::optional<int> axis) { return position_of("argmin", Reduction::argmin, x, axis); }
Array argmax(const Operand& x, std::optional<int> axis) { return position_of("argmax", Reduction::argmax, x, axis); }

Array mean(const Operand& x, const Axes& axes) {
  Extent count = 1;
  for (const int axis : resolve_axes("mean", axes, x.rank())) count = count * x.extent(axis);
  return sum(lazy::as_float(x), axes) / count;
}

Array median(const Operand& x, std::optional<int> axis) {
  const Array rows =
      axis ? lazy::move_axis(x, lazy::normalise_axis("median", *axis, x.rank()), x.rank() - 1) : flatten(x);
  const Extent count = rows.extent(-1);
  const Shape shape(rows.shape().begin(), rows.shape().end() - 1);
  const lazy::Collective selecting{[](auto arrays, auto sizes) { return ir::NthElement{arrays[0], sizes[0]}; }, 2};
  const Array pair = lazy::make("median", {selecting, x.dtype(), shape, {rows}, {(count - 1) / 2}});
  const Array low = lazy::as_float(lazy::make("median", {lazy::Projection{0}, x.dtype(), shape, {pair}}));
  const Array high = lazy::as_float(lazy::make("median", {lazy::Projection{1}, x.dtype(), shape, {pair}}));
  const Array middle = where((Array(count) & 1) == 1, low, (low + high) / 2);
  return where(Array(count) == 0, std::numeric_limits<double>::quiet_NaN(), middle);
}

}  // namespace weft
