// The ranks of a launch, as one of them sees them: tagged packets, the collective operations, and the alarm by which
// one rank's failure stops all.
#pragma once

#include <condition_variable>
#include <stop_token>

#include "base/failure.hpp"
#include "runtime/ranks/transport.hpp"

namespace weft::runtime {

/// A process has at most one. Threads may share it.
class World {
 public:
  /// A process that no launcher has started is the only rank, and needs no MPI.
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  /// Blocks until all ranks shut down.
  ~World();

  int rank() const { return transport_ ? communicator().rank() : 0; }
  int size() const { return transport_ ? communicator().size() : 1; }
  /// These two need more than one rank.
  Communicator& communicator() const { return transport_->communicator(); }
  void expect_few_packets(bool are_few) { transport_->expect_few_packets(are_few); }

  /// The tag is not negative. Arrays are sent without a copy, so their memory must stay valid until the future is
  /// ready.
  std::future<void> send(int to, std::int64_t tag, Packet packet);
  /// As `send`, from rank 0 to all others. It goes down a binomial tree, so what is sent later may overtake it.
  std::vector<std::future<void>> announce(std::int64_t tag, const Packet& packet);
  /// These wait without spinning. After a stop, they throw what `throw_if_stopped` does.
  Packet receive(int from, std::int64_t tag);
  std::optional<Packet> receive_within(int from, std::int64_t tag, std::chrono::milliseconds time);
  /// Takes a packet that has come from any rank.
  std::optional<std::pair<int, Packet>> receive_any(std::int64_t tag);

  /// Stops all ranks, which will throw the first failure that rank 0 hears of.
  void raise_alarm(const Failure& failure);
  /// A stop is requested on this source when an alarm arrives.
  std::stop_source stop() const { return stop_; }
  /// After a stop, throws the failure that the alarm carried, or Cancelled if there was no alarm.
  void throw_if_stopped() const;

  /// Held by the thread whose run uses the communicator.
  std::mutex turn;

 private:
  void deliver(int from, std::int64_t tag, Packet packet);
  std::vector<std::future<void>> pass_down(std::int64_t tag, const Packet& packet);

  int forks_;
  std::stop_source stop_;

  mutable std::mutex mutex_;
  std::multimap<std::pair<int, std::int64_t>, Packet> mail_;
  std::map<std::pair<int, std::int64_t>, std::condition_variable_any*> waiting_;
  std::optional<Failure> failure_;

  std::unique_ptr<Transport> transport_;
};

}  // namespace weft::runtime
