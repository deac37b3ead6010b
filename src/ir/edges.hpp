// The meaning of the edge rules, on numbers and as expressions.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/edge.hpp"
#include "ir/graph.hpp"

namespace weft::ir {

/// The element that a read at `position` gets, or nothing where it gets zero. On an empty axis every rule gives zero.
std::optional<std::int64_t> resolve_edge(Edge edge, std::int64_t position, std::int64_t extent);

/// The same as an expression; where the read gets zero, it is still a position in range (0 on an empty axis).
Expr resolve_edge(Graph& graph, Edge edge, Expr position, Expr extent);

/// 0 <= position < extent.
Expr in_range(Graph& graph, Expr position, Expr extent);

}  // namespace weft::ir
