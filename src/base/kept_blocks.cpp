#include "base/kept_blocks.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ranges>

namespace weft {

// It is never destroyed, since arrays may be released as the process ends.
KeptBlocks& KeptBlocks::of_process() {
  static auto* const blocks = new KeptBlocks(sysconf(_SC_PHYS_PAGES) / 16 * sysconf(_SC_PAGESIZE));
  return *blocks;
}

void* KeptBlocks::take(std::size_t bytes) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return nullptr;
  // The latest is the likeliest to be in a cache.
  const auto found = std::ranges::find(std::views::reverse(blocks_), bytes, &Block::bytes);
  if (found == blocks_.rend()) {
    free_oldest(bytes);
    return nullptr;
  }
  void* const block = found->data;
  blocks_.erase(std::next(found).base());
  bytes_ -= bytes;
  return block;
}

void KeptBlocks::keep(void* block, std::size_t bytes) noexcept {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || bytes > most_bytes_) return std::free(block);
  if (blocks_.size() == most_blocks) free_oldest(1);
  if (bytes_ + bytes > most_bytes_) free_oldest(bytes_ + bytes - most_bytes_);
  blocks_.push_back({block, bytes});
  bytes_ += bytes;
}

void KeptBlocks::free_oldest(std::size_t bytes) {
  const std::size_t most_left = bytes_ - std::min(bytes, bytes_);
  auto block = blocks_.begin();
  for (; bytes_ > most_left; bytes_ -= block++->bytes) std::free(block->data);
  blocks_.erase(blocks_.begin(), block);
}

}  // namespace weft
