#include "weft/ragged.hpp"

#include "base/errors.hpp"
#include "frontends/array/node.hpp"
#include "frontends/array/promote.hpp"
#include "frontends/array/shapes.hpp"
#include "weft/checks.hpp"
#include "weft/elementwise.hpp"
#include "weft/reduce.hpp"
#include "weft/scan.hpp"
#include "weft/views.hpp"

namespace weft {
namespace {

using Action = ir::Segmented::Action;

Array segmented(std::string_view operation, const Array& source, const Array& offsets, Action action,
                ir::Reduction kind, DType type, const Extent& length) {
  const lazy::Collective each{[=](auto arrays, auto) { return ir::Segmented{action, arrays[0], arrays[1], kind}; }};
  return lazy::make(operation, {each, type, {length}, {source, offsets}});
}

Array reduced_by_row(std::string_view operation, ir::Reduction kind, const Ragged& x) {
  const DType type = ir::gives_position(kind) ? DType::int64 : x.values().dtype();
  return segmented(operation, x.values(), x.offsets(), Action::reduce, kind, type, x.rows());
}

Ragged mapped_by_row(std::string_view operation, Action action, const Ragged& x) {
  const DType type = action == Action::order ? DType::int64 : x.values().dtype();
  return x.with(segmented(operation, x.values(), x.offsets(), action, ir::Reduction::sum, type, x.values().size()));
}

Array checked_offsets(const Array& values, const Array& given) {
  if (values.rank() != 1 || is_complex(values.dtype()) || given.rank() != 1 || !is_integer(given.dtype()))
    refuse("a ragged array has a vector of real values, and a vector of integer offsets");
  const Array offsets = cast(given, DType::int64);
  const Array place = iota(offsets.size());
  const Array rises = where(place == 0, offsets == 0, offsets >= take(offsets, place - 1, 0, Edge::zero));
  const Array last = take(offsets, Array(offsets.size() - 1), 0, Edge::zero);
  return require(offsets, all(rises) && Array(offsets.size()) > 0 && last == Array(values.size()),
                 "the offsets of a ragged array must rise from 0 to its {} values", {Array(values.size())});
}

}  // namespace

Ragged::Ragged(const Operand& values, const Array& offsets)
    : values_(values),
      offsets_(checked_offsets(values, offsets)),
      owners_(segmented("owners", offsets_, offsets_, Action::owners, {}, DType::int32, values.size())) {}

Array Ragged::lengths() const {
  return take(offsets_, iota(rows()) + 1, 0, Edge::zero) - take(offsets_, iota(rows()), 0, Edge::zero);
}
Array Ragged::positions() const { return iota(values_.size()) - take(offsets_, owners_, 0, Edge::zero); }

Ragged Ragged::with(const Operand& values) const {
  Ragged other = *this;
  other.values_ = broadcast_to(values, values_.shape());
  return other;
}

Array Ragged::spread(const Operand& by_row) const {
  return take(broadcast_to(by_row, {rows()}), owners_, 0, Edge::zero);
}

Array sum(const Ragged& x) { return reduced_by_row("sum", ir::Reduction::sum, x.with(lazy::widened(x.values()))); }
Array min(const Ragged& x) { return reduced_by_row("min", ir::Reduction::min, x); }
Array max(const Ragged& x) { return reduced_by_row("max", ir::Reduction::max, x); }
Array argmin(const Ragged& x) { return reduced_by_row("argmin", ir::Reduction::argmin, x); }
Array argmax(const Ragged& x) { return reduced_by_row("argmax", ir::Reduction::argmax, x); }

Ragged cumulative_sum(const Ragged& x) {
  return mapped_by_row("cumulative_sum", Action::scan, x.with(lazy::widened(x.values())));
}
Ragged sort(const Ragged& x) { return mapped_by_row("sort", Action::sort, x); }
Ragged argsort(const Ragged& x) { return mapped_by_row("argsort", Action::order, x); }

Ragged shift(const Ragged& x, const Extent& offset, Edge edge) {
  const Array length = x.spread(x.lengths());
  const Array wanted = x.positions() - Array(offset);
  const Array period = maximum(2 * length - 2, 1);
  const Array within = edge == Edge::wrap     ? wanted % length
                       : edge == Edge::mirror ? minimum(wanted % period, period - wanted % period)
                                              : minimum(maximum(wanted, 0), length - 1);
  const Array moved = take(x.values(), iota(x.values().size()) - x.positions() + within, 0, Edge::zero);
  return x.with(edge == Edge::zero ? where(within == wanted, moved, zeros({}, moved.dtype())) : moved);
}

Ragged compact(const Ragged& x, const Array& keep) {
  const Array ends = cumulative_sum(sum(x.with(cast(keep, DType::boolean))));
  return {compact(x.values(), keep), take(ends, iota(x.offsets().size()) - 1, 0, Edge::zero)};
}

}  // namespace weft
