// Memory for temporary arrays, kept from one run to the next because fresh pages are slow.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "runtime/device.hpp"

namespace weft::runtime {

/// For one thread at a time.
class MemoryPool {
 public:
  explicit MemoryPool(Memory& memory) : memory_(memory) {}

  Memory& memory() const { return memory_; }

  std::byte* take(std::size_t bytes);
  /// A block of at least `bytes` that starts with the first `used` of this one. Repeated growth is amortised.
  std::byte* grow(std::byte* data, std::size_t used, std::size_t bytes);
  void give_back(const std::byte* data);
  void give_back_all();
  /// Frees the blocks that are not taken.
  void trim();

 private:
  struct Block {
    std::shared_ptr<std::byte> data;
    std::size_t size;
    bool taken;
  };
  Memory& memory_;
  std::vector<Block> blocks_;
};

}  // namespace weft::runtime
