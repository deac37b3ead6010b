// Forward and reverse mode, as passes that add definitions to a program.
//
// Both differentiate `results` with respect to `sources`: float arrays that are visible at the end of the program's top
// level, where regions may still be open. What they add is ordinary IR, so they can be applied to it again. Whatever
// has no derivative is refused, with its location, if a result depends on a source through it.
#pragma once

#include <span>
#include <vector>

#include "ir/program.hpp"

namespace weft::autodiff {

/// From a tangent like each source, gives one like each result: a Jacobian-vector product.
std::vector<ir::ArrayId> push_forward(ir::Program& program, std::span<const ir::ArrayId> sources,
                                      std::span<const ir::ArrayId> results, std::span<const ir::ArrayId> tangents);

/// From a cotangent like each result, gives one like each source: a vector-Jacobian product.
/// The innermost open region began at `opened`. Loops from there on are made to save their own checkpoints, and earlier
/// ones are run again.
std::vector<ir::ArrayId> pull_back(ir::Program& program, std::span<const ir::ArrayId> sources,
                                   std::span<const ir::ArrayId> results, std::span<const ir::ArrayId> cotangents,
                                   std::size_t opened);

/// The same float, which both modes take as a constant.
ir::Expr held_constant(ir::Graph& graph, ir::Expr value);

/// Takes out the loops, branches, carried arrays and yields that no output or check needs. Both modes leave many.
/// `ir::compact` must follow.
void prune(ir::Program& program);

}  // namespace weft::autodiff
