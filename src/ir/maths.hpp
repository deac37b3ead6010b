// Maths functions as plain arithmetic, so that every device has them, with the same bits.
#pragma once

#include <optional>

#include "ir/graph.hpp"

namespace weft::ir {

/// float32 `exp` or `log` of x within 1.1 ULP, or `sin` or `cos` within 2. Nothing for any other operation or type.
std::optional<Expr> expand(Graph& graph, Op op, Expr x);

/// float64 `exp` within 1.1 ULP, for a device that has no maths library.
Expr expand_float64_exp(Graph& graph, Expr x);

}  // namespace weft::ir
