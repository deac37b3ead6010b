// A `while` within a `while`.
#pragma once

#include <span>
#include <vector>

#include "ir/graph.hpp"

namespace weft::compiler {

/// The values with each guarded loop passed over by the elements that have left a loop around it. A device goes on
/// computing for those, and the inner loop might never end on what they hold.
std::vector<ir::Expr> guard_inner_loops(ir::Graph& graph, std::span<const ir::Expr> values);

}  // namespace weft::compiler
