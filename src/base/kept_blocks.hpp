// Large blocks of memory that have been released, kept for the next request of the same size. The system must clear a
// fresh page before it is first written, which takes longer than most kernels take to fill it.
#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

namespace weft {

/// The blocks come from `std::aligned_alloc`. No thread ever waits for another here, so a fork cannot leave it locked.
class KeptBlocks {
 public:
  explicit KeptBlocks(std::size_t most_bytes) : most_bytes_(most_bytes) { blocks_.reserve(most_blocks); }
  KeptBlocks(const KeptBlocks&) = delete;
  KeptBlocks& operator=(const KeptBlocks&) = delete;
  ~KeptBlocks() { free_oldest(most_bytes_); }

  /// It keeps up to a sixteenth of the machine's memory.
  static KeptBlocks& of_process();

  /// A block of that size, or null. It then frees as many bytes if it has them, so the process's peak does not grow.
  void* take(std::size_t bytes);
  /// Takes the block over, and keeps or frees it.
  void keep(void* block, std::size_t bytes) noexcept;
  std::size_t bytes() const { return bytes_; }

 private:
  static constexpr std::size_t most_blocks = 32;

  struct Block {
    void* data;
    std::size_t bytes;
  };

  void free_oldest(std::size_t bytes);

  std::size_t most_bytes_;
  std::mutex mutex_;
  std::vector<Block> blocks_;  // The oldest first.
  std::size_t bytes_ = 0;
};

}  // namespace weft
