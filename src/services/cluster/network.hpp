// Tagged messages between the ranks of a job, with a mailbox for those that arrive early.
#pragma once

#include <condition_variable>
#include <stop_token>

#include "base/failure.hpp"
#include "services/cluster/transport.hpp"

namespace weft::cluster {

/// Each reply to an order has a tag of its own, from `first_reply_tag` on.
enum Tag : std::uint8_t { alarm, handshake, orders, common, outputs, collectives, row_messages, first_reply_tag };

/// Threads may share it.
class Network {
 public:
  /// A process that no launcher has started is the only rank, and needs no MPI.
  Network();
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  /// On rank 0, sends every other rank the alarm that tells it to stop. Blocks until all ranks shut down.
  ~Network();

  int rank() const { return transport_ ? transport_->rank() : 0; }
  int size() const { return transport_ ? transport_->size() : 1; }

  /// Arrays are sent without a copy, so their memory must stay valid until the future is ready.
  std::future<void> send(int to, std::int64_t tag, Packet packet);
  /// Waits without spinning. After a stop, it throws what `throw_if_stopped` does.
  Packet receive(int from, std::int64_t tag);
  /// Returns a fresh tag for the reply to an order.
  std::int64_t new_reply_tag() { return next_reply_tag_++; }

  /// Stops rank 0, which will throw the failure.
  void raise_alarm(const Failure& failure) { send(0, alarm, pack(failure)); }
  /// A stop is requested on this source when an alarm arrives.
  std::stop_source stop() const { return stop_; }
  /// After a stop, throws the failure that the alarm carried, or Cancelled if there was no alarm.
  void throw_if_stopped() const;

 private:
  void deliver(int from, std::int64_t tag, Packet packet);

  std::stop_source stop_;
  std::atomic<std::int64_t> next_reply_tag_ = first_reply_tag;

  mutable std::mutex mutex_;
  std::multimap<std::pair<int, std::int64_t>, Packet> mail_;
  std::map<std::pair<int, std::int64_t>, std::condition_variable_any*> waiting_;
  std::optional<Failure> failure_;

  std::unique_ptr<Transport> transport_;
};

}  // namespace weft::cluster
