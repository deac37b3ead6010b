// Between a position on several axes and its number in row-major order.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ir/graph.hpp"

namespace weft::ir {

/// The constant parts of the position are summed apart, so that the taps of a stencil share the rest.
Expr flatten(Graph& graph, std::span<const Expr> position, std::span<const Expr> shape);
std::vector<Expr> unflatten(Graph& graph, Expr flat, std::span<const Expr> shape);

/// If `outer` is `f / extent` and `inner` is `f % extent`, as a reshape produces, returns f.
std::optional<Expr> rejoin(Graph& graph, Expr outer, Expr inner, Expr extent);

}  // namespace weft::ir
