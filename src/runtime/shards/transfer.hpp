// Getting each rank the box of an array that it needs, from the ranks that have it.
#pragma once

#include "runtime/shards/cluster.hpp"
#include "runtime/shards/layout.hpp"

namespace weft::runtime {

/// One rank's part of an array.
struct Shard {
  SharedLayout layout{};
  Block block{};  // It has no memory if the layout gives this rank nothing.
};

/// One rank's part in a transfer. The kind is the same on all.
struct Transfer {
  enum class Kind : std::uint8_t { none, halo, all_gather, all_to_all };

  struct Parcel {
    int peer;
    Box box;
  };

  Kind kind = Kind::none;
  std::int64_t most_received = 0;  // Elements, by any rank.
  Box gathered{};
  std::vector<Parcel> sends{};
  std::vector<Parcel> receives{};
};

/// `needs` is by rank. A need may reach past the array's ends, and then goes round them.
Transfer plan_transfer(const Layout& from, std::span<const std::optional<Box>> needs, int rank);

/// A transfer under way.
class Fetch {
 public:
  /// A halo exchange is only started; the other kinds are done when this returns. The shard may be overwritten before
  /// `wait` only with `copies`.
  Fetch(Cluster& cluster, const Shard& shard, const Transfer& transfer, bool is_overlapped = false,
        bool copies = false);

  /// What the rank has without waiting: its shard, or the gathered box.
  const Block& at_hand() const { return at_hand_; }
  void wait();
  /// After `wait`: just that box, which is within this rank's need.
  Block assemble(const Box& box) const;

 private:
  Cluster& cluster_;
  Extents extents_;
  Block at_hand_;
  std::vector<Block> received_;
  std::unique_ptr<Communicator::Exchange> exchange_;
};

/// Fills a block in host memory on every rank, with that box of the array.
void all_gather_into(const Block& all, Cluster& cluster, const Shard& shard);

Shard redistribute(Cluster& cluster, const Shard& shard, const SharedLayout& to);

}  // namespace weft::runtime
