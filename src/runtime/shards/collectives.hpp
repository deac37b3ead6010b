// The collective operations along an axis that is split among the ranks. Each gives the bits of a run on one machine.
#pragma once

#include "runtime/shards/launcher.hpp"

namespace weft::runtime {

/// Each rank reduces its subtrees, and an all-reduce joins those.
void reduce_across(ShardLaunch& launch);
/// Each rank scans its leaves, and an exclusive scan gives it the subtrees before them.
void scan_across(ShardLaunch& launch);

/// A radix selection, whose histograms are all-reduced.
void select_across(ShardLaunch& launch);
/// The same finds the keys at the shards' bounds. An all-to-all then brings each rank the elements that it sorts.
void sort_across(ShardLaunch& launch);

/// A rank's shard of the result is what it has found.
void compact_across(ShardLaunch& launch);
void scatter_across(ShardLaunch& launch);
/// Every rank has all positions and values, and writes those in its shard.
void update_across(ShardLaunch& launch);
/// A gather: the offsets go to the ranks that have those elements, and the elements come back.
void look_up_across(ShardLaunch& launch);

/// All-to-all of vectors in host memory, whose lengths only the senders know. Both lists are by rank.
std::vector<Block> exchange_vectors(Cluster& cluster, std::span<const Block> sends);

}  // namespace weft::runtime
