// A fold calls its step once on placeholders; lower.cpp turns the nodes that depend on those into a loop's body.
#include <algorithm>
#include <array>

#include "array/checks.hpp"
#include "array/node.hpp"
#include "array/promote.hpp"
#include "array/shapes.hpp"
#include "base/errors.hpp"
#include "weft/elementwise.hpp"
#include "weft/reduce.hpp"
#include "weft/views.hpp"

namespace weft {
namespace {

using lazy::Node;

class FoldBuilder {
 public:
  FoldBuilder(const Array& rows, const std::vector<Array>& initial) : rules_("fold") {
    if (rows.rank() == 0) refuse("fold: the rows have no axis to fold over");
    if (initial.empty()) refuse("fold: there is nothing to carry");
    count_ = rows.extent(0);
    shape_ = rules_.broadcast(initial);
    for (const Array& each : initial) carry(each);
  }

  std::vector<Array> build(const Array& rows, const FoldStep& step) {
    const Array position = lazy::make("fold", {lazy::Placeholder{binder_, {}}, DType::int64, {}, {}, {count_}});
    std::vector<Array> next = step(carried_, row_of(rows, position), position);
    const std::size_t count = carried_.size();
    if (next.size() != count) refuse("fold: {} arrays are carried, but the step gives {}", count, next.size());
    for (std::size_t k = 0; k < count; ++k) next[k] = lazy::conform("fold", next[k], carried_[k]);

    const std::vector<const Node*> deferred = find_deferred_checks(next);
    for (const Node* check : deferred)
      next.push_back(maximum(carry(lazy::no_witness()), per_element(check->operands[0])));

    std::vector<Array> operands{position};
    operands.insert(operands.end(), initial_.begin(), initial_.end());
    operands.insert(operands.end(), next.begin(), next.end());
    const Array loop =
        lazy::make("fold", {lazy::Folding{}, DType::boolean, shape_, std::move(operands), {}, rules_.checks()});
    binder_->finished = true;

    std::vector<Array> results;
    for (const Array& each : initial_) {
      results.push_back(lazy::make("fold", {lazy::Projection{results.size()}, each.dtype(), shape_, {loop}}));
    }
    for (std::size_t k = 0; k < deferred.size(); ++k) {
      const Array check = std::get<lazy::DeferredCheck>(deferred[k]->kind).finish(results[count + k]);
      for (std::size_t j = 0; j < count; ++j) results[j] = lazy::attach(results[j], check);
    }
    results.erase(results.begin() + static_cast<std::ptrdiff_t>(count), results.end());
    return results;
  }

 private:
  Array carry(const Array& initial) {
    initial_.push_back(initial);
    carried_.push_back(
        lazy::make("fold", {lazy::Placeholder{binder_, carried_.size()}, initial.dtype(), shape_, {}, {count_}}));
    return carried_.back();
  }

  static Array row_of(const Array& rows, const Array& position) {
    const auto element = [](lazy::ElementContext& at) {
      std::vector<ir::Expr> index = at.index();
      index.insert(index.begin(), at.read(1, {}));
      return at.read(0, std::move(index));
    };
    Shape shape(rows.shape().begin() + 1, rows.shape().end());
    return lazy::make("fold", {lazy::Formula{element}, rows.dtype(), std::move(shape), {rows, position}});
  }

  // Those of this fold: an inner fold has taken its own, and an outer one will.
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

  // A witness in a shape that can be carried.
  Array per_element(const Array& witness) const {
    const bool is_carried = std::ranges::any_of(lazy::node_of(witness).scopes, &lazy::Scope::carried);
    const bool fits = witness.rank() == 0 || is_carried || lazy::surely_equal(witness.shape(), shape_);
    return fits ? witness : lazy::greatest(witness);
  }

  std::shared_ptr<lazy::Binder> binder_ = std::make_shared<lazy::Binder>();
  lazy::ShapeRules rules_;
  Extent count_ = 0;
  Shape shape_;
  std::vector<Array> initial_;
  std::vector<Array> carried_;
};

}  // namespace

std::vector<Array> fold_many(const Array& rows, const std::vector<Array>& initial, const FoldStep& step) {
  return FoldBuilder(rows, initial).build(rows, step);
}

Array fold(const Array& rows, const Array& initial, const std::function<Array(const Array&, const Array&)>& step) {
  return fold_many(rows, {initial}, [&](const std::vector<Array>& carried, const Array& row, const Array&) {
    return std::vector{step(carried[0], row)};
  })[0];
}

}  // namespace weft
