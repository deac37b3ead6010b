// Symbolic bounds on the positions that one element reads. Halos and the parts that a range needs come from these.
#pragma once

#include <optional>
#include <vector>

#include "ir/graph.hpp"

namespace weft::ir {

/// The positions that an element reads along one axis of an array: `scale * index[axis] + [low, high]`.
struct Window {
  static constexpr int no_axis = -1;

  bool bounded = false;  // If not, any position may be read and the next four mean nothing.
  int axis = no_axis;
  std::int64_t scale = 0;
  Expr low{};  // Integer arithmetic on variables.
  Expr high{};
  std::optional<Edge> edge;
};

/// With `has_edge` the load has an edge rule. Its window may need a padded copy, so long loops count as unbounded.
Window window_of(Graph& graph, Expr position, bool has_edge = false);
/// One window for each axis of the load's array.
std::vector<Window> windows_of(Graph& graph, Expr load);

/// The smallest window that holds both, if they follow the same axis at the same scale and lie close.
std::optional<Window> join(Graph& graph, Window a, const Window& b);

}  // namespace weft::ir
