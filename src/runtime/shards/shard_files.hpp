// Sharded arrays to and from the files of rank 0. All ranks call these at once, and only rank 0 gives a file.
#pragma once

#include "runtime/array_files.hpp"
#include "runtime/shards/transfer.hpp"

namespace weft::runtime {

/// Each rank reads its own shard if all see the same file. Otherwise rank 0 reads and sends them, one at a time.
Shard read_shards(Cluster& cluster, DType type, const SharedLayout& layout, const ArrayReader* reader);

/// The same for writing. Rank 0 never holds more than a few rows at once.
void write_shards(Cluster& cluster, const Shard& shard, const ArrayWriter* writer);

/// That part of the array on rank 0, in host memory. The others get a block with no memory.
Block gather_on_first(Cluster& cluster, const Shard& shard, const Box& part);

}  // namespace weft::runtime
