// The ranks of `weft cluster`: the tags of their messages, and waits that notice a deadlock.
#pragma once

#include "runtime/ranks/world.hpp"

namespace weft::cluster {

/// Each reply to an order has a tag of its own, from `first_reply_tag` on.
enum Tag : std::uint8_t { handshake, orders, common, outputs, collectives, row_messages, probes, first_reply_tag };

/// Threads may share it.
class Network : public runtime::World {
 public:
  Network() = default;
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  /// On rank 0, raises the alarm that tells the others to stop.
  ~Network();

  /// Returns a fresh tag for the reply to an order.
  std::int64_t new_reply_tag() { return next_reply_tag_++; }

  /// These count the packets, as `await` needs.
  std::future<void> send(int to, std::int64_t tag, Packet packet);
  Packet receive(int from, std::int64_t tag);
  /// As `receive`, for a rank that sends nothing until the packet has come. If ranks wait for each other in a circle,
  /// it throws InputError with each one's `waiting`, such as "group 0 waits for 'x' from group 1".
  Packet await(int from, Tag tag, const std::string& waiting);

 private:
  struct Probe;
  using Counts = std::map<std::pair<int, std::int64_t>, std::int64_t>;

  std::int64_t count(Counts& counts, int peer, std::int64_t tag, std::int64_t more = 0);
  void pass_on(Probe probe, int to, Tag tag, const std::string& waiting);

  std::atomic<std::int64_t> next_reply_tag_ = first_reply_tag;
  std::mutex counting_;
  Counts sent_;
  Counts received_;
};

}  // namespace weft::cluster
