// A member of a graph's "kernels".
#pragma once

#include "frontends/graph/graph.hpp"
#include "frontends/graph/place.hpp"

namespace weft::graph {

/// Its points are in the order of their names. The body is not looked into.
Kernel read_kernel(const Place& place);

/// The numbers that a setting of that type can be.
catalog::Numbers numbers_of_type(DType type);

}  // namespace weft::graph
