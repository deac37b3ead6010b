// A `while` within a `while`.
#pragma once

#include <span>
#include <vector>

#include "ir/graph.hpp"

namespace weft::compiler {

/// Makes elements that have left an outer guarded loop skip the `while` loops inside it. A device keeps computing for
/// such elements, and an inner loop might never end on their values.
std::vector<ir::Expr> guard_inner_loops(ir::Graph& graph, std::span<const ir::Expr> values);

}  // namespace weft::compiler
