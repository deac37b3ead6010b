// One rank's part in a run: it owns the rank's devices or worker processes, and carries out rank 0's orders.
#pragma once

#include "runtime/shards/sharded_program.hpp"
#include "services/cluster/controller.hpp"
#include "services/cluster/group.hpp"
#include "services/cluster/network.hpp"

namespace weft::cluster {

class Rank {
 public:
  /// Opens the devices, or starts the workers. All ranks do so at once.
  Rank(Network& network, Start start);

  /// For the report.
  const std::string& name() const { return name_; }
  Controller& controller() { return *controller_; }
  /// Null for an application, whose programs are not sharded.
  runtime::Cluster* cluster() { return cluster_ ? &*cluster_ : nullptr; }
  /// Applies an edited configuration. Call it between runs.
  void arrange(const std::string& text);

  /// The order loop of every rank but 0. It ends by throwing when the network is stopped.
  [[noreturn]] void serve();

 private:
  Packet reply_to(Order& order);
  void take_common(const Share& share);
  void run_shards(const RunShards& order);

  Network& network_;
  Start start_;
  std::string name_;
  std::mutex mutex_;  // Guards `policy_`.
  Policy policy_;
  std::optional<Group> group_;
  std::optional<Controller> controller_;
  std::optional<runtime::Cluster> cluster_;
  std::optional<runtime::ShardedProgram> sharded_;
  std::map<std::int64_t, std::vector<Argument>> common_;  // The broadcast arguments of each open round.
};

}  // namespace weft::cluster
