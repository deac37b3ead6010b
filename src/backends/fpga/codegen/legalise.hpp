// The IR's operations in terms of the few that have hardware.
#pragma once

#include <span>
#include <vector>

#include "ir/graph.hpp"

namespace weft::fpga {

/// False for the functions of a maths library, and for the remainder of floats.
bool has_hardware(const ir::Node& node);

/// The values with no `abs`, `rsqrt`, `exp`, `rem`, `floor_div`, `mod`, `copysign`, minimum or maximum, no signed
/// division, no `neg` of a float, and no cast to bool or from bool to a float. Their bits are the same, except that
/// `rsqrt` is now 1 / sqrt, and float64 `exp` a polynomial. Whatever else has no hardware stays.
std::vector<ir::Expr> legalise(ir::Graph& graph, std::span<const ir::Expr> values);

}  // namespace weft::fpga
