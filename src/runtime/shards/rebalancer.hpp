// Moving the bounds between shards, so that each rank's share is as its speed.
#pragma once

#include <chrono>

#include "runtime/shards/launcher.hpp"

namespace weft::runtime {

/// All ranks make the same calls.
class Rebalancer {
 public:
  /// `bytes` is roughly what all ranks together hold in a run.
  Rebalancer(Cluster& cluster, Partitioner& partitioner, double bytes)
      : cluster_(cluster), partitioner_(partitioner), bytes_(bytes) {}

  bool has_measured() const { return has_measured_; }
  /// Takes this rank's effort since the last call, and gives whether the shares have changed.
  bool consider(Effort effort);
  /// Moving the shards took so long, and should be a small part of the time.
  void note_move(double seconds) { move_seconds_ = seconds; }

 private:
  Cluster& cluster_;
  Partitioner& partitioner_;
  double bytes_;
  Effort effort_;
  double move_seconds_ = 0;
  bool has_measured_ = false;
  std::vector<double> earlier_;  // By rank, the factor by which the measurement before would have changed its share.
};

/// Shares in proportion to the wanted ones, but none above its limit if the limits allow that.
std::vector<double> shares_within(std::vector<double> wanted, std::span<const double> limits);

}  // namespace weft::runtime
