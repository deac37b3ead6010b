// Interval arithmetic: bounds on an integer expression, as numbers.
#pragma once

#include <optional>
#include <unordered_map>

#include "ir/interpreter.hpp"

namespace weft::ir {

/// Both ends are included.
struct Interval {
  std::int64_t low;
  std::int64_t high;
};

/// Bounds that follow from types and constants alone, such as those of `byte & 15`. Nothing if they pass 2^61.
std::optional<Interval> bounds_of(const Graph& graph, Expr value);

/// The same where the variables are known, and the index runs over these extents, none of which is 0.
std::optional<Interval> bounds_of(const Graph& graph, Expr value, const Frame& frame, const Point& extents);

/// The same for each of the nodes, which are in post-order. `assumed` gives what is known of a variable or an index.
std::unordered_map<Expr, Interval> bounds_of_all(const Graph& graph, std::span<const Expr> nodes,
                                                 const std::function<std::optional<Interval>(const Node&)>& assumed);

}  // namespace weft::ir
