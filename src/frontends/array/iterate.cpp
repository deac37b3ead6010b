// Loops over whole arrays.
#include "weft/iterate.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "frontends/array/node.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/promote.hpp"
#include "frontends/array/shapes.hpp"
#include "weft/elementwise.hpp"

namespace weft {
namespace {

class IterationBuilder {
 public:
  IterationBuilder(std::string_view operation, Extent count, const std::vector<Array>& initial)
      : operation_(operation), count_(std::move(count)), initial_(initial) {
    for (const Array& each : initial) {
      carried_.push_back(
          lazy::make(operation, {lazy::Placeholder{binder_, carried_.size()}, each.dtype(), each.shape()}));
    }
  }

  const std::vector<Array>& carried() const { return carried_; }

  bool varies(const Extent& extent) const {
    return !extent.known() &&
           std::ranges::count(lazy::Handles::pointer(extent)->scopes, binder_, &lazy::Scope::binder) > 0;
  }

  /// Gives the loop's node. Its results are the carried arrays and then those that gather the `appended` ones.
  Array close(const Array& stop, const std::vector<Array>& next, const std::vector<Array>& appended = {}) {
    lazy::ShapeRules rules(operation_);
    rules.expect_not_negative({count_});
    std::vector<Array> operands{stop};
    for (const std::vector<Array>& group : {carried_, initial_, next, appended})
      operands.insert(operands.end(), group.begin(), group.end());
    const Array loop = lazy::make(
        operation_,
        {lazy::Iterating{binder_, carried_.size()}, DType::boolean, {}, std::move(operands), {count_}, rules.checks()});
    binder_->finished = true;
    return loop;
  }

  Array result(const Array& loop, std::size_t which, DType type, Shape shape) const {
    return lazy::make(operation_, {lazy::Projection{which}, type, std::move(shape), {loop}});
  }

 private:
  std::string_view operation_;
  std::shared_ptr<lazy::Binder> binder_ = std::make_shared<lazy::Binder>(lazy::Binder{.is_fold = false});
  Extent count_;
  std::vector<Array> initial_;
  std::vector<Array> carried_;
};

}  // namespace

std::vector<Array> iterate(const Extent& count, const std::vector<Array>& initial, const IterationStep& step,
                           const StopCondition& stop) {
  if (initial.empty()) refuse("iterate: there is nothing to carry");
  IterationBuilder builder("iterate", count, lazy::split(initial));
  const std::vector<Array> carried = lazy::rejoin(builder.carried(), initial);
  const std::vector<Array> next = lazy::conform("iterate", step(carried), carried);
  const Array stops = cast(stop ? stop(carried, next) : false, DType::boolean);
  if (stops.rank() != 0) {
    refuse("iterate: the stop condition has the shape {}; reduce it with all or any", lazy::describe(stops.shape()));
  }
  const Array loop = builder.close(stops, lazy::split(next));
  std::vector<Array> results;
  for (const Array& each : builder.carried())
    results.push_back(builder.result(loop, results.size(), each.dtype(), each.shape()));
  return lazy::rejoin(results, initial);
}

Array concatenate_batches(const Extent& count, const std::function<Array(const Array&)>& batch) {
  constexpr std::string_view operation = "concatenate_batches";
  const Array zero = cast(0, DType::int64);
  IterationBuilder builder(operation, count, {zero, zero});
  const Array number = builder.carried()[0];
  const Array rows = batch(number);
  if (rows.rank() == 0) refuse("{}: a batch has no axis to be joined along", operation);
  if (std::any_of(rows.shape().begin() + 1, rows.shape().end(),
                  [&](const Extent& each) { return builder.varies(each); }))
    refuse("{}: only the first extent of a batch may depend on its number", operation);

  const std::vector<Array> parts = lazy::split({rows});
  const Array loop = builder.close(false, {number + 1, builder.carried()[1] + rows.extent(0)}, parts);
  Shape shape = rows.shape();
  shape[0] = Extent(builder.result(loop, 1, DType::int64, {}));
  // In the IR, a gathered array has an extent of its own. The copy has the one that was counted here.
  const lazy::Formula copy{[](lazy::ElementContext& at) { return at.read(0, at.index()); }};
  std::vector<Array> joined;
  for (const Array& part : parts) {
    const Array gathered = builder.result(loop, 2 + joined.size(), part.dtype(), shape);
    joined.push_back(lazy::make(operation, {copy, part.dtype(), shape, {gathered}}));
  }
  return lazy::rejoin(joined, {rows})[0];
}

}  // namespace weft
