// Memory for temporary arrays, kept from one run to the next because fresh pages are slow.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace weft::runtime {

/// For one thread at a time.
class MemoryPool {
 public:
  std::byte* take(std::size_t bytes);
  void give_back(const std::byte* data);
  void give_back_all();

 private:
  struct Block {
    std::shared_ptr<std::byte> data;
    std::size_t size;
    bool taken;
  };
  std::vector<Block> blocks_;
};

}  // namespace weft::runtime
