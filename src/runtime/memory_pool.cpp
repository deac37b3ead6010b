#include "runtime/memory_pool.hpp"

#include <algorithm>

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
    if (outgrown != nullptr) {
      memory_.finish();
      blocks_.erase(blocks_.begin() + (outgrown - blocks_.data()));
    }
    best = &blocks_.emplace_back(Block{memory_.allocate(bytes), bytes, false});
  }
  best->taken = true;
  return best->data.get();
}

std::byte* MemoryPool::grow(std::byte* data, std::size_t used, std::size_t bytes) {
  const auto has_room = [&](const Block& block) { return block.data.get() == data && block.size >= bytes; };
  if (std::ranges::any_of(blocks_, has_room)) return data;
  std::byte* const larger = take(std::max(bytes, 2 * used));
  memory_.copy(larger, 0, data, used);
  give_back(data);
  return larger;
}

void MemoryPool::give_back(const std::byte* data) {
  for (Block& block : blocks_) block.taken = block.taken && block.data.get() != data;
}

void MemoryPool::give_back_all() {
  for (Block& block : blocks_) block.taken = false;
}

void MemoryPool::trim() {
  memory_.finish();
  std::erase_if(blocks_, [](const Block& block) { return !block.taken; });
}

}  // namespace weft::runtime
