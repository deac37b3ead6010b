// The operations of MPI that sharded runs use, on bytes of any number.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/packet.hpp"

namespace weft::runtime {

/// The ranks `first`, `first + stride` and so on.
struct RankGroup {
  int first;
  int stride;
  int count;

  auto operator<=>(const RankGroup&) const = default;
};

/// For one thread at a time. All ranks must make the same calls in the same order, except that only its peers take part
/// in an exchange. After a call has thrown, none may follow.
class Communicator {
 public:
  /// Those between two ranks are matched in order.
  struct Message {
    int peer;
    std::shared_ptr<std::byte> data;
    std::size_t bytes;
  };

  struct FileStretch {
    std::int64_t offset;
    std::span<std::byte> memory;
  };

  /// Messages on their way.
  class Exchange {
   public:
    virtual ~Exchange() = default;
    virtual bool has_arrived() = 0;
    virtual void wait() = 0;
  };

  /// Joins what earlier ranks give into what later ones do. It must be associative.
  using Combine = std::function<void(const std::byte* earlier, std::byte* later)>;

  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  RankGroup everyone() const { return {0, 1, size()}; }

  /// With `is_overlapped`, another thread moves the messages on until `wait` is called.
  virtual std::unique_ptr<Exchange> start(std::vector<Message> sends, std::vector<Message> receives,
                                          bool is_overlapped) = 0;
  virtual void all_to_all(std::span<const Message> sends, std::span<const Message> receives) = 0;
  /// `all` has a part of each size in turn, of which each rank fills its own beforehand.
  virtual void all_gather(std::byte* all, std::span<const std::size_t> sizes) = 0;
  virtual void broadcast(int root, std::span<std::byte> bytes) = 0;
  /// These two take less than 2 GiB. The groups of one call have one stride and count, and each has a size of its own.
  /// The scan gives each rank but the first the join of those before it.
  virtual void all_reduce(RankGroup group, std::span<std::byte> value, const Combine& combine) = 0;
  virtual void exclusive_scan(std::span<std::byte> value, const Combine& combine) = 0;

  /// The file must exist. No two ranks may write the same bytes, which are on the disk when this returns.
  virtual void read_file(const std::string& path, std::span<const FileStretch> stretches) = 0;
  virtual void write_file(const std::string& path, std::span<const FileStretch> stretches) = 0;

  /// Called often while a rank waits for others. What it throws ends the wait.
  std::function<void()> while_waiting = [] {};
};

/// Element by element, with `join(earlier, later)`.
template <class T, class Join>
Communicator::Combine elementwise(std::size_t count, Join join) {
  return [count, join](const std::byte* earlier, std::byte* later) {
    const auto* const from = reinterpret_cast<const T*>(earlier);
    auto* const to = reinterpret_cast<T*>(later);
    for (std::size_t k = 0; k < count; ++k) to[k] = join(from[k], to[k]);
  };
}

template <class T, class Join>
void all_reduce_each(Communicator& ranks, RankGroup group, std::span<T> values, const Join& join) {
  constexpr std::size_t most_at_once = 1 << 22;
  do {
    const std::span<T> some = values.first(std::min(values.size(), most_at_once));
    ranks.all_reduce(group, std::as_writable_bytes(some), elementwise<T>(some.size(), join));
    values = values.subspan(some.size());
  } while (!values.empty());
}

template <class T, class Join>
T all_reduce_one(Communicator& ranks, T value, const Join& join) {
  all_reduce_each(ranks, ranks.everyone(), std::span<T>(&value, 1), join);
  return value;
}

/// Each rank's value, which is plain data.
template <class T>
std::vector<T> all_gather_one(Communicator& ranks, const T& own) {
  std::vector<T> all(ranks.size(), own);
  ranks.all_gather(reinterpret_cast<std::byte*>(all.data()), std::vector(all.size(), sizeof(T)));
  return all;
}

/// Gives every rank the value of rank 0, which can be packed and holds no Buffer.
template <class T>
T from_first_rank(Communicator& ranks, const T& value) {
  Packet packet = pack(value);
  std::size_t size = packet.head.size();
  ranks.broadcast(0, std::as_writable_bytes(std::span(&size, 1)));
  packet.head.resize(size);
  ranks.broadcast(0, std::as_writable_bytes(std::span(packet.head)));
  return unpack<T>(packet);
}

}  // namespace weft::runtime
