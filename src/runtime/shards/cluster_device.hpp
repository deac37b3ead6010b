// The device "cluster": all ranks of the launch, each with a device of its own.
#pragma once

#include "runtime/shards/cluster.hpp"

namespace weft::runtime {

class ClusterDevice final : public Device {
 public:
  explicit ClusterDevice(Cluster& of) : cluster(of) {}

  std::string describe() const override;
  /// These two refuse: its programs are ShardedPrograms.
  compiler::Machine machine() const override;
  std::unique_ptr<Code> compile(const compiler::Plan& plan) override;

  Cluster& cluster;
};

/// For "cluster" or "cluster:NAME", the name of each rank's own device. For any other name, nothing.
std::optional<std::string> device_of_ranks(const std::string& name);

/// Starts MPI if need be. All ranks call it at once, unless they have before with these arguments. A process that is
/// the only rank gets its own device.
std::shared_ptr<Device> open_cluster(const std::string& own, const DeviceOptions& options);

}  // namespace weft::runtime
