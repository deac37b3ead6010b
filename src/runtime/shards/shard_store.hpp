// The arrays of a sharded run. In the frame, each has its whole extents, and a handle in place of an address.
#pragma once

#include <unordered_map>

#include "runtime/array_store.hpp"
#include "runtime/shards/transfer.hpp"

namespace weft::runtime {

/// A copy shares its source's memory, so whoever writes into a shard calls `make_unique` first.
class ShardStore final : public ArrayStore {
 public:
  /// It sets the frame's `fetch`, which all ranks must call alike.
  ShardStore(const ir::Program& program, ir::Frame& frame, Cluster& cluster);

  Shard& operator[](ir::ArrayId array) const { return *shards_.at(frame()[array].data); }
  /// Makes a new array of the shard.
  void put(ir::ArrayId array, Shard shard);
  void make_unique(Shard& shard) const;
  /// Those that hold memory now, each with the array that it was made for, in the same order on all ranks.
  std::vector<std::pair<ir::ArrayId, Shard*>> live() const;

  void provide_memory(ir::ArrayId array) override;
  void release(std::span<const ir::ArrayId> arrays) override;
  void copy(ir::ArrayId to, ir::ArrayId from) override;
  void append(ir::ArrayId onto, ir::ArrayId rows) override;

 private:
  struct Entry : Shard {
    ir::ArrayId array;
    std::int64_t serial;
    std::int64_t room = 0;  // In elements, if it has been appended to.
  };

  void fetch(std::byte* to, const std::byte* handle, std::size_t offset) const;

  Cluster& cluster_;
  std::unordered_map<const std::byte*, std::unique_ptr<Entry>> shards_;
  std::int64_t made_ = 0;
};

}  // namespace weft::runtime
