// The simplifications that happen as a node is made.
#pragma once

#include <optional>

#include "ir/graph.hpp"

namespace weft::ir {

/// A simpler expression with the same bits as the arithmetic node, if there is one.
///
/// Integer sums come out as `terms + constant`, so that two ways to reach one position give one node.
std::optional<Expr> fold(Graph& graph, const Node& node);

}  // namespace weft::ir
