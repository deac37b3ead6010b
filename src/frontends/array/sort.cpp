#include "weft/sort.hpp"

#include "frontends/array/node.hpp"
#include "frontends/array/shapes.hpp"

namespace weft {
namespace {

Array sorted(std::string_view operation, const Array& x, int axis, bool gives_positions) {
  const std::size_t along = lazy::normalise_axis(operation, axis, x.rank());
  const std::size_t last = x.shape().size() - 1;
  const Array rows = lazy::move_axis(x, along, last);
  const lazy::Collective sorting{[=](auto arrays, auto) { return ir::Sort{arrays[0], gives_positions}; }};
  return lazy::move_axis(
      lazy::make(operation, {sorting, gives_positions ? DType::int64 : x.dtype(), rows.shape(), {rows}}), last, along);
}

}  // namespace

Array sort(const Operand& x, int axis) { return sorted("sort", x, axis, false); }
Array argsort(const Operand& x, int axis) { return sorted("argsort", x, axis, true); }

}  // namespace weft
