// Horizontal fusion of the loops within one element.
#pragma once

#include <vector>

#include "ir/graph.hpp"

namespace weft::compiler {

/// Joins independent loops of one count that repeat each other's work, as the sums of a gradient by several parameters
/// do. Each slot is still computed in its own order, so no bit changes.
std::vector<ir::Expr> fuse_loops(ir::Graph& graph, std::vector<ir::Expr> values);

}  // namespace weft::compiler
