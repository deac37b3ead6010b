// The Fourier transform of a row that no rank can hold, in Bailey's four steps.
//
// The row is taken as a matrix, whose columns and then rows are transformed, with an all-to-all at each transpose. The
// error is that of any fast transform, but the bits are not those of one machine, so a row that fits stays whole.
#pragma once

#include "runtime/shards/cluster.hpp"
#include "runtime/shards/layout.hpp"

namespace weft::runtime {

class ShardLaunch;

/// For a source of the shape [..., n, 2].
bool needs_four_steps(DType type, const Extents& extents, const ClusterTraits& traits);

void transform_across(ShardLaunch& launch, Partitioner& partitioner);

}  // namespace weft::runtime
