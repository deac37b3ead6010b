// Speculating that a loop's rsqrt meets no special values.
//
// A bare Newton step gives NaN where x is 0 or infinite, and programs often guard the term with `x == 0` as well.
// Handling both makes the loop about 50% slower. But if a NaN from the rsqrt is sure to reach a carried value and stay
// there, the loop can run without either, and run again with them in the rare case that it ends in NaN or an infinity.
// Likewise a test such as `i != j` is needed only in the stretch of iterations where it can be false. The results are
// bit-identical.
#pragma once

#include <cstddef>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/graph.hpp"

namespace weft::cpu {

struct Speculation {
  std::unordered_set<ir::Expr> unchecked_rsqrts;     // The rsqrt nodes that can skip the fix for special values.
  std::unordered_map<ir::Expr, ir::Expr> shortcuts;  // Maps a guard's select to the operand it is assumed to take.
  std::vector<ir::Expr> excluded;                    // Loop invariants that are assumed not to equal the counter.
  std::vector<std::size_t> nan_checks;               // The carried slots to test. If empty, do not speculate.
};

/// For a loop with no loop inside it.
Speculation find_speculation(const ir::Graph& graph, const ir::Node& loop, const std::vector<ir::Expr>& body);

}  // namespace weft::cpu
