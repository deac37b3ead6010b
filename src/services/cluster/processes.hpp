// A group's worker processes as RemoteWorkers: each runs whatever program it is sent.
#pragma once

#include <set>

#include "services/cluster/group.hpp"
#include "services/cluster/orders.hpp"

namespace weft::cluster {

class Processes final : public runtime::RemoteWorkers {
 public:
  explicit Processes(Group& group) : group_(group) {}

  std::vector<std::string> names() const override;
  bool is_ready(std::size_t worker) const override { return group_.is_ready(worker); }
  Loaded load(const ir::Program& program, bool is_shared) override;
  std::unique_ptr<Round> open(std::size_t program, std::vector<Argument> common) override;

 private:
  class OpenRound;

  struct WorkerState {
    std::mutex turn;
    std::set<std::size_t> loaded;
  };

  WorkerState& state_of(std::size_t worker);
  Packet ask(std::size_t worker, const Order& order);
  Loaded send_program(std::size_t worker, std::size_t program);

  Group& group_;
  std::vector<std::string> programs_;
  std::mutex mutex_;
  std::map<std::size_t, WorkerState> workers_;
};

}  // namespace weft::cluster
