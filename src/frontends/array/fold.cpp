// Loops that each element runs by itself. The step is called once on placeholders; lower.cpp turns the nodes that
// depend on those into a loop's body.
#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "frontends/array/checks.hpp"
#include "frontends/array/node.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/promote.hpp"
#include "frontends/array/shapes.hpp"
#include "ir/guard.hpp"
#include "weft/elementwise.hpp"
#include "weft/iterate.hpp"
#include "weft/reduce.hpp"
#include "weft/views.hpp"

namespace weft {
namespace {

using lazy::Node;

class FoldBuilder {
 public:
  FoldBuilder(std::string_view operation, Extent count, const std::vector<Array>& initial)
      : operation_(operation),
        rules_(operation),
        count_(std::move(count)),
        shape_(rules_.broadcast(initial)),
        models_(initial) {
    for (const Array& each : lazy::split(initial)) carry(each);
  }

  const Array& position() const { return position_; }
  std::vector<Array> carried() const { return lazy::rejoin(carried_, models_); }

  /// If it is guarded, the first array is a condition: an element stops changing once that is false.
  std::vector<Array> close(const std::vector<Array>& stepped, bool is_guarded) {
    std::vector<Array> next = lazy::split(lazy::conform(operation_, stepped, carried()));
    const std::size_t count = next.size();
    const std::vector<const Node*> deferred = find_deferred_checks(next);
    for (const Node* check : deferred)
      next.push_back(maximum(carry(lazy::no_witness()), per_element(check->operands[0])));
    for (std::size_t k = 0; k < next.size() && is_guarded; ++k) next[k] = where(carried_[0], next[k], carried_[k]);

    std::vector<Array> operands{position_};
    operands.insert(operands.end(), initial_.begin(), initial_.end());
    operands.insert(operands.end(), next.begin(), next.end());
    const Array loop =
        lazy::make(operation_, {lazy::Folding{}, DType::boolean, shape_, std::move(operands), {}, rules_.checks()});
    binder_->finished = true;

    std::vector<Array> results;
    for (const Array& each : initial_) {
      results.push_back(lazy::make(operation_, {lazy::Projection{results.size()}, each.dtype(), shape_, {loop}}));
    }
    for (std::size_t k = 0; k < deferred.size(); ++k) {
      const Array check = std::get<lazy::DeferredCheck>(deferred[k]->kind).finish(results[count + k]);
      for (std::size_t j = 0; j < count; ++j) results[j] = lazy::attach(results[j], check);
    }
    return lazy::rejoin(results, models_);
  }

 private:
  Array carry(const Array& initial) {
    initial_.push_back(initial);
    carried_.push_back(
        lazy::make(operation_, {lazy::Placeholder{binder_, carried_.size()}, initial.dtype(), shape_, {}, {count_}}));
    return carried_.back();
  }

  // Finds this fold's deferred checks. Inner folds have handled their own, and outer folds will handle theirs.
  std::vector<const Node*> find_deferred_checks(const std::vector<Array>& next) const {
    const auto is_inside = [&](const Node& node) {
      return std::ranges::count(node.scopes, binder_, &lazy::Scope::binder) > 0;
    };
    std::vector<const Node*> nodes = lazy::post_order(next, is_inside);
    std::erase_if(nodes, [](const Node* node) {
      return !std::holds_alternative<lazy::DeferredCheck>(node->kind) ||
             std::ranges::any_of(node->scopes, [](const lazy::Scope& scope) { return scope.binder->finished; });
    });
    return nodes;
  }

  // Reduces a witness (see checks.hpp) to its maximum if it does not broadcast to the carried shape.
  Array per_element(const Array& witness) const {
    const bool is_carried = std::ranges::any_of(lazy::node_of(witness).scopes, &lazy::Scope::carried);
    const auto stretches = [](const Extent& own, const Extent& to) {
      return own.known() == 1 || lazy::surely_equal(own, to);
    };
    const Shape& shape = witness.shape();
    const bool fits =
        shape.size() <= shape_.size() && std::equal(shape.rbegin(), shape.rend(), shape_.rbegin(), stretches);
    return fits || is_carried ? witness : lazy::greatest(witness);
  }

  std::string_view operation_;
  std::shared_ptr<lazy::Binder> binder_ = std::make_shared<lazy::Binder>();
  lazy::ShapeRules rules_;
  Extent count_;
  Shape shape_;
  Array position_ = lazy::make(operation_, {lazy::Placeholder{binder_, {}}, DType::int64, {}, {}, {count_}});
  std::vector<Array> models_;  // The initial arrays as they were given. The next two have complex ones in parts.
  std::vector<Array> initial_;
  std::vector<Array> carried_;
};

Array row_of(const Array& rows, const Array& position) {
  const auto element = [](lazy::ElementContext& at) {
    std::vector<ir::Expr> index = at.index();
    index.insert(index.begin(), at.read(1, {}));
    return at.read(0, std::move(index));
  };
  Shape shape(rows.shape().begin() + 1, rows.shape().end());
  return lazy::make_by_parts("fold", {lazy::Formula{element}, rows.dtype(), std::move(shape), {rows, position}});
}

}  // namespace

std::vector<Array> fold_many(const Operand& rows, const std::vector<Array>& initial, const FoldStep& step) {
  if (rows.rank() == 0) refuse("fold: the rows have no axis to fold over");
  if (initial.empty()) refuse("fold: there is nothing to carry");
  FoldBuilder builder("fold", rows.extent(0), initial);
  return builder.close(step(builder.carried(), row_of(rows, builder.position()), builder.position()), false);
}

std::vector<Array> while_loop(const std::vector<Array>& initial, const WhileCondition& condition, const WhileStep& step,
                              const std::optional<Extent>& limit, const Caller& /*caller*/) {
  if (initial.empty()) refuse("while_loop: there is nothing to carry");
  const auto guarded = [&](std::vector<Array> arrays, const Array& steps) {
    arrays.insert(arrays.begin(), cast(condition(arrays, steps), DType::boolean));
    return arrays;
  };
  const auto unguarded = [](const std::vector<Array>& arrays) { return std::vector(arrays.begin() + 1, arrays.end()); };
  std::vector<Array> first = initial;
  for (Array& each : first) each = cast(each, each.dtype());  // The condition must not see a weak type.
  FoldBuilder builder("while_loop", limit.value_or(ir::endless), guarded(first, cast(0, DType::int64)));
  const std::vector<Array> carried = unguarded(builder.carried());
  const std::vector<Array> next = lazy::conform("while_loop", step(carried, builder.position()), carried);
  return unguarded(builder.close(guarded(next, builder.position() + 1), true));
}

Array fold(const Operand& rows, const Array& initial, const std::function<Array(const Array&, const Array&)>& step) {
  return fold_many(rows, {initial}, [&](const std::vector<Array>& carried, const Array& row, const Array&) {
    return std::vector{step(carried[0], row)};
  })[0];
}

}  // namespace weft
