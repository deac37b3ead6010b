#include "frontends/array/regions.hpp"

#include "frontends/array/parts.hpp"
#include "frontends/array/shapes.hpp"
#include "weft/elementwise.hpp"
#include "weft/views.hpp"

namespace weft::lazy {
namespace {

Extent projected_extent(const Array& owner, std::size_t which, std::size_t axis) {
  return Extent(
      make("extent", {.kind = ProjectedExtent{which, axis}, .type = DType::int64, .operands = {owner}, .weak = true}));
}

}  // namespace

Array sequence(const std::vector<Array>& steps, const Array& condition) {
  const auto is_closed = [](const Scope& scope) { return scope.binder->is_fold || scope.binder->finished; };
  std::vector<Array> kept;
  for (const Array& step : steps) {
    if (std::ranges::any_of(node_of(step).scopes, is_closed)) continue;
    const bool is_pair = std::holds_alternative<Pair>(node_of(step).kind);
    for (const Array& part : is_pair ? node_of(step).operands : std::vector{step}) kept.push_back(part);
  }
  kept.push_back(cast(condition, DType::boolean));
  return make("sequence", {.kind = Sequence{}, .type = DType::boolean, .checks = std::move(kept)});
}

Array report(ir::Severity severity, std::string message, const std::vector<Array>& details, const Array& anchor) {
  std::vector<Array> operands{cast(false, DType::boolean)};
  operands.insert(operands.end(), details.begin(), details.end());
  return make("report",
              {Assertion{severity, std::move(message)}, DType::boolean, {}, std::move(operands), {}, {anchor}});
}

LoopBuilder::LoopBuilder(std::string_view operation, Extent count, std::vector<Array> initial,
                         std::vector<ir::AxisSet> free_axes)
    : operation_(operation), count_(std::move(count)), initial_(std::move(initial)), free_axes_(std::move(free_axes)) {
  free_axes_.resize(initial_.size());
  for (const Array& each : initial_) {
    const std::size_t slot = carried_.size();
    Shape shape = each.shape();
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if ((free_axes_[slot] & ir::axis_bit(axis)) != 0)
        shape[axis] =
            Extent(make(operation, {.kind = Placeholder{binder_, slot, axis}, .type = DType::int64, .weak = true}));
    }
    carried_.push_back(make(operation, {Placeholder{binder_, slot}, each.dtype(), std::move(shape)}));
  }
}

Array LoopBuilder::index() const { return make(operation_, {Placeholder{binder_}, DType::int64}); }

bool LoopBuilder::varies(const Extent& extent) const {
  return !extent.known() && std::ranges::count(Handles::pointer(extent)->scopes, binder_, &Scope::binder) > 0;
}

Array LoopBuilder::close(const Array& stop, const std::vector<Array>& next, const std::vector<Array>& appended,
                         bool may_be_negative) {
  ShapeRules rules(operation_);
  if (!may_be_negative) rules.expect_not_negative({count_});
  std::vector<Array> operands{stop};
  for (const std::vector<Array>& group : {carried_, initial_, next, appended})
    operands.insert(operands.end(), group.begin(), group.end());
  const Array loop =
      make(operation_,
           {Iterating{binder_, carried_.size()}, DType::boolean, {}, std::move(operands), {count_}, rules.checks()});
  binder_->finished = true;
  return loop;
}

Array LoopBuilder::result(const Array& loop, std::size_t which, DType type, Shape shape) const {
  return make(operation_, {Projection{which}, type, std::move(shape), {loop}});
}

std::vector<Array> LoopBuilder::last_values(const Array& loop) const {
  std::vector<Array> results;
  for (const Array& each : initial_) {
    const std::size_t which = results.size();
    Shape shape = each.shape();
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if ((free_axes_[which] & ir::axis_bit(axis)) != 0) shape[axis] = projected_extent(loop, which, axis);
    }
    results.push_back(result(loop, which, each.dtype(), std::move(shape)));
  }
  return results;
}

std::vector<Array> make_branch(const Array& condition, std::array<BranchArm, 2> arms, std::vector<Array> checks) {
  constexpr std::string_view operation = "branch";
  const std::vector<Array> models = arms[0].results;
  const std::vector<Array> first = split(arms[0].results);
  std::vector<Array> second = split(arms[1].results);
  Description description{Branching{}, DType::boolean, {}, {cast(condition, DType::boolean)}, {}, std::move(checks)};
  std::vector<ir::AxisSet> free_axes(first.size());
  for (std::size_t k = 0; k < first.size(); ++k) {
    Shape shape = second[k].shape();
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (surely_equal(shape[axis], first[k].shape()[axis])) {
        description.sizes.push_back(shape[axis] = first[k].shape()[axis]);
      } else {
        free_axes[k] |= ir::axis_bit(axis);
      }
    }
    second[k] = broadcast_to(second[k], shape);
  }
  for (const std::size_t arm : {0, 1}) {
    const std::vector<Array>& parts = arm == 0 ? first : second;
    description.operands.push_back(arms.at(arm).statements);
    description.operands.insert(description.operands.end(), parts.begin(), parts.end());
  }
  const Array node = make(operation, std::move(description));
  std::vector<Array> parts;
  for (std::size_t k = 0; k < first.size(); ++k) {
    Shape shape = first[k].shape();
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if ((free_axes[k] & ir::axis_bit(axis)) != 0) shape[axis] = projected_extent(node, k, axis);
    }
    parts.push_back(make(operation, {Projection{k}, first[k].dtype(), std::move(shape), {node}}));
  }
  std::vector<Array> results = rejoin(parts, models);
  results.insert(results.begin(), node);
  return results;
}

}  // namespace weft::lazy
