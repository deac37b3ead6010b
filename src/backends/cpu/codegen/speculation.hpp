// Taking the care for rsqrt's special values out of a loop.
//
// A bare Newton step gives NaN where x is 0 or infinite, and programs often guard the term with `x == 0` as well.
// Mending both costs half as much again as the sum itself. But if a NaN from the rsqrt is sure to reach a carried value
// and stay there, the loop can run without either, and run again with them in the rare case that it ends in NaN
// or an infinity. Likewise a term that leaves out one iteration, as in `i != j`, needs its test only in the stretch of
// the loop that has it. The bits are the same.
#pragma once

#include <cstddef>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/graph.hpp"

namespace weft::cpu {

struct Speculation {
  std::unordered_set<ir::Expr> bare;                 // The rsqrt nodes that need not be mended.
  std::unordered_map<ir::Expr, ir::Expr> shortcuts;  // From a guard's select to the value that it then takes.
  std::vector<ir::Expr> excluded;                    // Invariants that the shortcuts take never to equal the counter.
  std::vector<std::size_t> nan_checks;               // The slots to test. With none, there is nothing to gain.
};

/// For a loop with no loop inside it.
Speculation find_speculation(const ir::Graph& graph, const ir::Node& loop, const std::vector<ir::Expr>& body);

}  // namespace weft::cpu
