// One rank's part in the run of a program: its devices or its worker processes, and obeying rank 0.
#pragma once

#include "services/cluster/controller.hpp"
#include "services/cluster/group.hpp"
#include "services/cluster/network.hpp"

namespace weft::cluster {

class Rank {
 public:
  /// Opens the devices, or starts the workers.
  Rank(Network& network, Start start);

  /// For the report.
  const std::string& name() const { return name_; }
  Controller& controller() { return *controller_; }
  /// Between runs.
  void arrange(const std::string& text);

  /// For any rank but 0, until it is stopped.
  [[noreturn]] void serve();

 private:
  Packet reply_to(Order& order);
  void take_common(const Share& share);

  Network& network_;
  Start start_;
  std::string name_;
  std::mutex mutex_;  // For the next.
  Policy policy_;
  std::optional<Group> group_;
  std::optional<Controller> controller_;
  std::map<std::int64_t, std::vector<Argument>> common_;  // By round.
};

/// Sends a packet on down a binomial tree from rank 0.
std::vector<std::future<void>> pass_down(Network& network, const Packet& packet);

}  // namespace weft::cluster
