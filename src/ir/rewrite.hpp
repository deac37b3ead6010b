// Making expressions from expressions. Nothing here recurses on their depth.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ir/program.hpp"

namespace weft::ir {

/// Given an old node and its rewritten operands, the node to use instead, or nothing to keep the operation.
using Rule = std::function<std::optional<Expr>(Expr old, std::span<const Expr> operands)>;

/// Builds the roots again in `to`, which may be `from`. Every loop gets a new counter.
std::vector<Expr> rewrite(const Graph& from, Graph& to, std::span<const Expr> roots, const Rule& rule);

/// The roots at another position: `position[axis]` stands for each `index` node.
/// A loop that the change does not reach stays the same node.
std::vector<Expr> substitute(Graph& graph, std::span<const Expr> roots, std::span<const Expr> position);

/// Replaces loads of chosen Map results by the expressions that define them, and so on through those.
/// One element of one Map is built once, however many paths lead to it.
class Inliner {
 public:
  /// A load with an edge rule is first turned into arithmetic on its position.
  Inliner(Program& program, std::function<bool(ArrayId)> chosen) : program_(program), chosen_(std::move(chosen)) {}

  std::vector<Expr> operator()(std::span<const Expr> roots);

 private:
  std::optional<Expr> expansion(Expr expr);

  Program& program_;
  std::function<bool(ArrayId)> chosen_;
  std::unordered_map<Expr, Expr> done_;
  std::map<std::pair<std::size_t, std::vector<Expr>>, std::vector<Expr>> instances_;
};

/// The load with its rules on the given axes turned into arithmetic. Unless the array will be stored (see StoredArray),
/// a read that gives zero loads position 0 on every axis, as the array may be empty.
Expr resolve_edges(Program& program, Expr load, AxisSet axes, bool is_stored = true);

}  // namespace weft::ir
