// Access analysis: which part of each array an element reads.
#pragma once

#include <span>
#include <vector>

#include "compiler/plan.hpp"

namespace weft::compiler {

/// Turns into arithmetic every edge rule that a padded copy cannot serve (see Access), and those on short axes.
std::vector<ir::Expr> resolve_unpaddable_edges(ir::Program& program, std::span<const ir::Expr> values);

/// Every load that the values reach, in groups.
std::vector<Access> find_accesses(ir::Graph& graph, std::span<const ir::Expr> values);

}  // namespace weft::compiler
