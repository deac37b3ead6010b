#include "frontends/array/shapes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "frontends/array/checks.hpp"
#include "frontends/array/node.hpp"
#include "weft/elementwise.hpp"
#include "weft/views.hpp"

namespace weft::lazy {
namespace {

const std::string* name_of(const Extent& extent) {
  const NodePtr& node = Handles::pointer(extent);
  const auto* named = node ? std::get_if<NamedSize>(&node->kind) : nullptr;
  return named != nullptr ? &named->name : nullptr;
}

// Compares the arithmetic that made two nodes, giving up when the budget of nodes is spent.
bool same_arithmetic(const Node& a, const Node& b, int& budget) {
  if (&a == &b) return true;
  if (--budget < 0 || a.type != b.type || a.operands.size() != b.operands.size()) return false;
  const bool alike =
      std::visit(ir::Overloaded{[](const Literal& x, const Literal& y) { return x.value == y.value; },
                                [](const KnownSize& x, const KnownSize& y) { return x.value == y.value; },
                                [](const NamedSize& x, const NamedSize& y) { return x.name == y.name; },
                                [](const Elementwise& x, const Elementwise& y) { return x.op == y.op; },
                                [](const auto&, const auto&) { return false; }},
                 a.kind, b.kind);
  const bool has_own_shape = !a.shape.empty() || !b.shape.empty();
  if (has_own_shape && (!a.checks.empty() || !b.checks.empty() || !surely_equal(a.shape, b.shape))) return false;
  return alike && std::ranges::equal(a.operands, b.operands, [&](const Array& x, const Array& y) {
           return same_arithmetic(node_of(x), node_of(y), budget);
         });
}

}  // namespace

std::string describe(const Shape& shape) {
  std::vector<std::string> words;
  for (const Extent& extent : shape) {
    const std::string* name = name_of(extent);
    const std::optional<std::int64_t> known = extent.known();
    words.push_back(known ? std::to_string(*known) : name != nullptr ? *name : "?");
  }
  return fmt::format("[{}]", fmt::join(words, ", "));
}

std::size_t normalise_axis(std::string_view operation, int axis, int rank) {
  if (axis < -rank || axis >= rank) refuse("{}: there is no axis {} among {} axes", operation, axis, rank);
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

bool surely_equal(const Extent& a, const Extent& b) {
  if (a.known() || b.known()) return a.known() == b.known();
  int budget = 64;
  return same_arithmetic(*Handles::pointer(a), *Handles::pointer(b), budget);
}

bool surely_same_elements(const Array& a, const Array& b) {
  int budget = 64;
  return same_arithmetic(node_of(a), node_of(b), budget);
}

bool surely_equal(const Shape& a, const Shape& b) {
  return std::ranges::equal(a, b, [](const Extent& x, const Extent& y) { return surely_equal(x, y); });
}

Extent product_of(std::span<const Extent> extents) {
  Extent product = 1;
  for (const Extent& extent : extents) product = product * extent;
  return product;
}

Array move_axis(const Array& x, std::size_t from, std::size_t to) {
  if (from == to) return x;
  std::vector<int> order;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis != static_cast<int>(from)) order.push_back(axis);
  }
  order.insert(order.begin() + static_cast<std::ptrdiff_t>(to), static_cast<int>(from));
  return transpose(x, order);
}

Extent ShapeRules::unify(const Extent& a, const Extent& b, const std::string& mismatch) {
  if (surely_equal(a, b)) return a;
  if (a.known() && b.known()) refuse("{}: {}", operation_, mismatch);
  if (name_of(a) != nullptr && name_of(b) != nullptr) {
    refuse("{}: {}; if {} and {} are equal, give them one name", operation_, mismatch, *name_of(a), *name_of(b));
  }
  checks_.push_back(
      assertion(Array(a) == Array(b), fmt::format("{}: {} ({{}} is not {{}})", operation_, mismatch), {a, b}));
  return b.known() ? b : a;
}

Shape ShapeRules::broadcast(const Shape& a, const Shape& b) {
  const bool a_is_longer = a.size() >= b.size();
  Shape result = a_is_longer ? a : b;
  const Shape& shorter = a_is_longer ? b : a;
  for (std::size_t k = 0; k < shorter.size(); ++k) {
    Extent& extent = result[result.size() - shorter.size() + k];
    if (extent.known() == 1) {
      extent = shorter[k];
    } else if (shorter[k].known() != 1 && !surely_equal(extent, shorter[k])) {
      extent = unify(extent, shorter[k], fmt::format("shapes {} and {} do not broadcast", describe(a), describe(b)));
    }
  }
  return result;
}

Shape ShapeRules::broadcast(std::span<const Array> arrays) {
  Shape shape;
  for (const Array& array : arrays) shape = broadcast(shape, array.shape());
  return shape;
}

void ShapeRules::expect_not_negative(const Shape& shape) {
  for (const Extent& extent : shape) {
    if (const auto known = extent.known(); known && *known < 0)
      refuse("{}: the extent {} is negative", operation_, *known);
    if (extent.known() || name_of(extent) != nullptr) continue;
    checks_.push_back(
        assertion(Array(extent) >= 0, fmt::format("{}: the extent {{}} is negative", operation_), {extent}));
  }
}

void ShapeRules::expect_not_empty(const Extent& extent, std::string_view message) {
  if (extent.known() == 0) refuse("{}: {}", operation_, message);
  if (!extent.known()) checks_.push_back(assertion(Array(extent) > 0, fmt::format("{}: {}", operation_, message), {}));
}

}  // namespace weft::lazy
