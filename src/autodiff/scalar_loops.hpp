// Reverse mode and the loops that each element of a Map runs by itself.
#pragma once

#include <unordered_set>

#include "autodiff/builder.hpp"

namespace weft::autodiff {

/// Whether every loop with an active slot only adds terms to it that do not depend on what the loop carries, as a
/// filter does. Each term then has the adjoint of the total, and no order need be reversed.
bool has_only_sums(const ir::Graph& graph, std::span<const Expr> roots, const std::unordered_set<Expr>& active);

/// Defines the same values as a Map of that shape would, with each outermost loop as a Loop over whole arrays.
Arrays open_loops(Builder& builder, const Shape& shape, const std::vector<Expr>& values);

}  // namespace weft::autodiff
