// The IR holds float32 `exp`, `log`, `sin` and `cos` as arithmetic on bits (ir/maths.hpp), whose derivative is not
// theirs. So they are put back as operations for the rules, and expanded again afterwards.
#pragma once

#include <vector>

#include "ir/graph.hpp"

namespace weft::autodiff {

std::vector<ir::Expr> without_expansions(ir::Graph& graph, std::vector<ir::Expr> roots);
std::vector<ir::Expr> with_expansions(ir::Graph& graph, std::vector<ir::Expr> roots);

}  // namespace weft::autodiff
