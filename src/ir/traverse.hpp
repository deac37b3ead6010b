// Orders in which to visit expressions. Nothing here recurses on their depth.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "ir/graph.hpp"

namespace weft::ir {

/// Every node that the roots reach, once, after its operands. Deeper operands come first, which keeps few values live.
std::vector<Expr> post_order(const Graph& graph, std::span<const Expr> roots);

/// The nodes of one kind, in post order.
std::vector<Expr> find_all(const Graph& graph, std::span<const Expr> roots, Op op);

/// Expressions as structured code: each node in the innermost loop that it depends on, after its operands.
struct Schedule {
  std::vector<Expr> top;
  std::unordered_map<Expr, std::vector<Expr>> bodies;  // By the loop's counter, which is part of its body.

  const std::vector<Expr>& body(const Node& loop) const { return bodies.at(loop.counter()); }
};

/// The roots must be outside every loop.
Schedule schedule(const Graph& graph, std::span<const Expr> roots);

}  // namespace weft::ir
