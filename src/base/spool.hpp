// A queue of bytes, appended at one end and discarded at the other. What exceeds its memory budget spills to disk.
#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "base/temporary_file.hpp"

namespace weft {

/// One thread may append while others read what is there already.
class Spool {
 public:
  explicit Spool(std::size_t memory) : blocks_left_(memory / block_size) {}

  void append(std::span<const std::byte> bytes);
  void read(std::uint64_t offset, std::span<std::byte> to) const;
  /// Returns at least one byte from `offset` on: in place if the block is in memory, or else copied into `spare`.
  std::span<const std::byte> peek(std::uint64_t offset, std::vector<std::byte>& spare) const;
  /// The bytes before `end` will not be read again.
  void discard(std::uint64_t end);

  /// All that has been appended.
  std::uint64_t size() const;

 private:
  static constexpr std::size_t block_size = 1 << 20;

  struct Block {
    std::shared_ptr<std::byte> memory;
    std::uint64_t place = 0;  // Its offset in the file, if `memory` is null.
  };

  Block block_at(std::uint64_t offset) const;
  void add_block();

  mutable std::mutex mutex_;
  std::uint64_t size_ = 0;
  std::uint64_t first_ = 0;  // The number of the first block that is kept.
  std::deque<Block> blocks_;
  std::deque<Block> free_;  // Those with memory are at the back.
  std::size_t blocks_left_;
  std::optional<TemporaryFile> file_;
  std::uint64_t file_size_ = 0;
};

}  // namespace weft
