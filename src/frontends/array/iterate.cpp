// Loops and branches over whole arrays.
#include "weft/iterate.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "frontends/array/node.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/promote.hpp"
#include "frontends/array/regions.hpp"
#include "frontends/array/shapes.hpp"
#include "weft/elementwise.hpp"
#include "weft/views.hpp"

namespace weft {

std::vector<Array> iterate(const Extent& count, const std::vector<Array>& initial, const IterationStep& step,
                           const StopCondition& stop, const Caller& /*caller*/) {
  if (initial.empty()) refuse("iterate: there is nothing to carry");
  lazy::LoopBuilder builder("iterate", count, lazy::split(initial));
  const std::vector<Array> carried = lazy::rejoin(builder.carried(), initial);
  const std::vector<Array> next = lazy::conform("iterate", step(carried), carried);
  const Array stops = cast(stop ? stop(carried, next) : false, DType::boolean);
  if (stops.rank() != 0) {
    refuse("iterate: the stop condition has the shape {}; reduce it with all or any", lazy::describe(stops.shape()));
  }
  return lazy::rejoin(builder.last_values(builder.close(stops, lazy::split(next))), initial);
}

std::vector<Array> for_loop_many(
    const Extent& begin, const Extent& end, const std::vector<Array>& initial,
    const std::function<std::vector<Array>(const Extent&, const std::vector<Array>&)>& step, const Caller& /*caller*/) {
  constexpr std::string_view operation = "for_loop";
  if (initial.empty()) refuse("{}: there is nothing to carry", operation);
  const Extent count = end - begin;
  lazy::LoopBuilder builder(operation, count, lazy::split(initial));
  const std::vector<Array> carried = lazy::rejoin(builder.carried(), initial);
  const std::vector<Array> next = lazy::conform(operation, step(begin + Extent(builder.index()), carried), carried);
  std::vector<Array> results =
      lazy::rejoin(builder.last_values(builder.close(false, lazy::split(next), {}, true)), initial);
  if (count.known() > 0) return results;
  // Loop-invariant work is hoisted, with its checks. The branch skips it when the loop has no iterations.
  return branch_many(Array(begin) < Array(end), [&] { return results; }, [&] { return initial; });
}

Array for_loop(const Extent& begin, const Extent& end, const Operand& initial,
               const std::function<Array(const Extent&, const Array&)>& step) {
  return for_loop_many(begin, end, {initial}, [&](const Extent& index, const std::vector<Array>& carried) {
    return std::vector{step(index, carried[0])};
  })[0];
}

std::vector<Array> branch_many(const Operand& condition, const std::function<std::vector<Array>()>& if_true,
                               const std::function<std::vector<Array>()>& if_false) {
  constexpr std::string_view operation = "branch";
  if (condition.rank() != 0)
    refuse("{}: the condition has the shape {}; reduce it with all or any, or use where", operation,
           lazy::describe(condition.shape()));
  std::array arms{if_true(), if_false()};
  if (arms[0].size() != arms[1].size() || arms[0].empty())
    refuse("{}: the arms must give as many arrays, and at least one, but give {} and {}", operation, arms[0].size(),
           arms[1].size());
  lazy::ShapeRules rules(operation);
  for (std::size_t k = 0; k < arms[0].size(); ++k) {
    const std::array pair{arms[0][k], arms[1][k]};
    const Shape shape = rules.broadcast(pair);
    for (std::vector<Array>& arm : arms) arm[k] = broadcast_to(lazy::convert(arm[k], lazy::common_type(pair)), shape);
  }
  const std::vector<Array> made = lazy::make_branch(condition, {{{arms[0]}, {arms[1]}}}, rules.checks());
  return {made.begin() + 1, made.end()};
}

Array branch(const Operand& condition, const std::function<Array()>& if_true, const std::function<Array()>& if_false) {
  return branch_many(condition, [&] { return std::vector{if_true()}; }, [&] { return std::vector{if_false()}; })[0];
}

Array concatenate_batches(const Extent& count, const std::function<Array(const Array&)>& batch,
                          const Caller& /*caller*/) {
  constexpr std::string_view operation = "concatenate_batches";
  lazy::LoopBuilder builder(operation, count, {cast(0, DType::int64)});  // It counts the rows.
  const Array number = builder.index();
  const Array rows = batch(number);
  if (rows.rank() == 0) refuse("{}: a batch has no axis to be joined along", operation);
  if (std::any_of(rows.shape().begin() + 1, rows.shape().end(),
                  [&](const Extent& each) { return builder.varies(each); }))
    refuse("{}: only the first extent of a batch may depend on its number", operation);

  const std::vector<Array> parts = lazy::split({rows});
  const Array loop = builder.close(false, {builder.carried()[0] + rows.extent(0)}, parts);
  Shape shape = rows.shape();
  shape[0] = Extent(builder.result(loop, 0, DType::int64, {}));
  // In the IR, the joined array has its own extent variable. Copying it gives it the extent counted here.
  const lazy::Formula copy{[](lazy::ElementContext& at) { return at.read(0, at.index()); }};
  std::vector<Array> joined;
  for (const Array& part : parts) {
    const Array gathered = builder.result(loop, 1 + joined.size(), part.dtype(), shape);
    joined.push_back(lazy::make(operation, {copy, part.dtype(), shape, {gathered}}));
  }
  return lazy::rejoin(joined, {rows})[0];
}

}  // namespace weft
