#include "weft/iterate.hpp"

#include "array/node.hpp"
#include "array/promote.hpp"
#include "array/shapes.hpp"
#include "base/errors.hpp"
#include "weft/elementwise.hpp"

namespace weft {

std::vector<Array> iterate(const Extent& count, const std::vector<Array>& initial, const IterationStep& step,
                           const StopCondition& stop) {
  if (initial.empty()) refuse("iterate: there is nothing to carry");
  lazy::ShapeRules rules("iterate");
  rules.expect_not_negative({count});
  const auto binder = std::make_shared<lazy::Binder>(lazy::Binder{.is_fold = false});
  std::vector<Array> carried;
  for (const Array& each : initial)
    carried.push_back(lazy::make("iterate", {lazy::Placeholder{binder, carried.size()}, each.dtype(), each.shape()}));

  std::vector<Array> next = step(carried);
  if (next.size() != carried.size())
    refuse("iterate: {} arrays are carried, but the step gives {}", carried.size(), next.size());
  for (std::size_t k = 0; k < next.size(); ++k) next[k] = lazy::conform("iterate", next[k], carried[k]);
  std::vector<Array> operands{cast(stop ? stop(carried, next) : false, DType::boolean)};
  if (operands[0].rank() != 0)
    refuse("iterate: the stop condition has the shape {}; reduce it with all or any",
           lazy::describe(operands[0].shape()));
  for (const std::vector<Array>& group : {carried, initial, next})
    operands.insert(operands.end(), group.begin(), group.end());

  const Array loop = lazy::make(
      "iterate", {lazy::Iterating{binder}, DType::boolean, {}, std::move(operands), {count}, rules.checks()});
  binder->finished = true;
  std::vector<Array> results;
  for (const Array& each : initial)
    results.push_back(lazy::make("iterate", {lazy::Projection{results.size()}, each.dtype(), each.shape(), {loop}}));
  return results;
}

}  // namespace weft
