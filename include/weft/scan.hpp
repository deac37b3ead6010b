// Running and sliding totals along an axis.
#pragma once

#include "weft/array.hpp"
#include "weft/edge.hpp"

namespace weft {

/// Of each element and all before it. Types, NaN and accuracy are as in `sum`, `min` and `max`.
Array cumulative_sum(const Operand& x, int axis = -1);
Array cumulative_min(const Operand& x, int axis = -1);
Array cumulative_max(const Operand& x, int axis = -1);

/// Of each element and `radius` more to either side. The cost goes with the axis's extent plus the radius.
Array sliding_min(const Operand& x, const Extent& radius, int axis = -1, Edge edge = Edge::clamp);
Array sliding_max(const Operand& x, const Extent& radius, int axis = -1, Edge edge = Edge::clamp);
Array sliding_mean(const Operand& x, const Extent& radius, int axis = -1, Edge edge = Edge::clamp);

}  // namespace weft
