// The ranks of a launch with their devices, as sharded runs use them.
#pragma once

#include <mutex>

#include "runtime/ranks/resources.hpp"
#include "runtime/shards/local_device.hpp"

namespace weft::runtime {

/// What decides how a program is sharded, other than the program and its sizes. All ranks have the same.
struct ClusterTraits {
  int ranks;
  /// Whether all ranks compute the same bits. If not, what each would compute for itself is computed by the first.
  bool is_uniform = true;
  /// The bytes of arrays that the smallest rank can hold.
  double memory = 0x1p62;
  /// A kernel that costs less, or an array of fewer elements, is not worth splitting.
  double least_split_cost = 1 << 14;
};

struct Cluster {
  /// All ranks construct theirs at once. There must be more than one.
  Cluster(World& of, const RankResources& resources, std::vector<NamedDevice> devices, JobOptions options);

  Communicator& ranks() const { return world.communicator(); }

  World& world;
  const int rank;
  LocalDevice device;
  double memory;  // This rank's.
  ClusterTraits traits;
  bool has_network;          // Whether the ranks are on several hosts.
  bool shares_files = true;  // On rank 0. If not, it alone reads and writes them.
};

}  // namespace weft::runtime
