// Loops that can end early.
//
// The IR has only counted loops. One is "guarded" if its slot 0 is a bool, and an iteration that starts with it false
// changes nothing. It can then be left as soon as no element has it true, which is how `while` is written, and, with a
// count of 1, a branch that is rarely taken. Leaving is never required, so an iteration must be safe to compute for an
// element that has finished: a load in it needs an edge rule unless its position is always in range. A loop
// within it need not end for such an element; the planner sees to that.
#pragma once

#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "ir/graph.hpp"

namespace weft::ir {

/// The count of a loop that only its guard ends.
constexpr std::int64_t endless = std::numeric_limits<std::int64_t>::max();

bool is_guarded(const Graph& graph, const Node& loop);
/// A "branch" is a guarded loop with a count of 1, and a "while" is any other guarded loop.
bool is_branch(const Graph& graph, const Node& loop);
bool is_while(const Graph& graph, const Node& loop);

/// Whether the values depend on a loop whose count is `endless`.
bool may_never_end(const Graph& graph, std::span<const Expr> values);

/// Closes a loop whose `next` values, the guard first, apply only while the guard holds. Gives its results.
std::vector<Expr> guarded_loop(Graph& graph, Expr counter, std::span<const Expr> initial, std::vector<Expr> next);

/// Rewrites the roots so that each `while` starts only for elements that also meet an extra condition. `condition`
/// builds it from the enclosing loops, outermost first, followed by the `while` itself.
std::vector<Expr> narrow_guards(Graph& graph, std::span<const Expr> roots,
                                const std::function<Expr(std::span<const Expr> nest)>& condition);

}  // namespace weft::ir
