// Simplifying comparisons of sizes with the prover of facts.hpp.
#pragma once

#include <functional>
#include <span>

#include "ir/index/facts.hpp"

namespace weft::ir {

/// Whether a variable is small enough that short sums of it cannot overflow, as an extent or a loop's index is.
using IsBounded = std::function<bool(VariableId)>;

/// Whether the size is linear in bounded variables, so that the prover may ignore wrap-around.
bool cannot_overflow(const Graph& graph, Expr size, const IsBounded& is_bounded);

/// The roots with each comparison, minimum and maximum of sizes that the facts decide replaced by its outcome.
std::vector<Expr> simplify(Graph& graph, std::span<const Expr> roots, const Facts& facts, const IsBounded& is_bounded);

}  // namespace weft::ir
