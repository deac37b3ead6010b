// Sorting. It is ascending and stable, and NaN comes last.
#pragma once

#include "weft/array.hpp"

namespace weft {

Array sort(const Operand& x, int axis = -1);

/// The int64 positions along the axis that put it in order.
Array argsort(const Operand& x, int axis = -1);

}  // namespace weft
