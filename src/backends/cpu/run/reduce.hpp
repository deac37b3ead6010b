// A kernel that ends in a reduction.
#pragma once

#include "backends/cpu/run/geometry.hpp"
#include "backends/cpu/run/workers.hpp"

namespace weft::cpu {

/// Each tile is reduced while it is in the cache. The tiles along the reduced axes are taken in blocks, in order, and
/// the blocks are joined in order; both depend on the shape alone.
void launch_reduce(const Geometry& geometry, const ir::Reduce& reduce, Workers& workers);

}  // namespace weft::cpu
