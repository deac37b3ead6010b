#include "runtime/memory_pool.hpp"

#include "base/memory.hpp"

namespace weft::runtime {

std::byte* MemoryPool::take(std::size_t bytes) {
  // A small array that took a large block would make the next large one allocate again.
  constexpr std::size_t slack = 4096;
  Block* best = nullptr;
  Block* outgrown = nullptr;
  for (Block& block : blocks_) {
    if (block.taken || block.size > 4 * bytes + slack) continue;
    if (block.size >= bytes && (best == nullptr || block.size < best->size)) best = &block;
    if (block.size < bytes && (outgrown == nullptr || block.size > outgrown->size)) outgrown = &block;
  }
  if (best == nullptr) {
    // Replacing a block that is too small keeps runs of growing sizes from piling blocks up.
    if (outgrown != nullptr) blocks_.erase(blocks_.begin() + (outgrown - blocks_.data()));
    best = &blocks_.emplace_back(Block{allocate(bytes), bytes, false});
  }
  best->taken = true;
  return best->data.get();
}

void MemoryPool::give_back(const std::byte* data) {
  for (Block& block : blocks_) block.taken = block.taken && block.data.get() != data;
}

void MemoryPool::give_back_all() {
  for (Block& block : blocks_) block.taken = false;
}

}  // namespace weft::runtime
