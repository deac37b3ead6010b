#include "base/spool.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/memory.hpp"

namespace weft {

std::uint64_t Spool::size() const {
  const std::lock_guard lock(mutex_);
  return size_;
}

Spool::Block Spool::block_at(std::uint64_t offset) const {
  const std::lock_guard lock(mutex_);
  if (offset / block_size < first_) bug("a part of a stream is read after it was let go");
  return blocks_.at(offset / block_size - first_);
}

void Spool::add_block() {
  const std::lock_guard lock(mutex_);
  if (!free_.empty() && (free_.back().memory || blocks_left_ == 0)) {
    blocks_.push_back(std::move(free_.back()));
    free_.pop_back();
  } else if (blocks_left_ > 0) {
    blocks_.push_back({allocate(block_size)});
    --blocks_left_;
  } else {
    if (!file_) file_.emplace();
    blocks_.push_back({nullptr, std::exchange(file_size_, file_size_ + block_size)});
  }
}

void Spool::append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const std::size_t at = size_ % block_size;
    if (at == 0) add_block();
    const Block block = block_at(size_);
    const std::span piece = bytes.first(std::min(bytes.size(), block_size - at));
    if (block.memory) std::copy_n(piece.data(), piece.size(), block.memory.get() + at);
    if (!block.memory) file_->write(block.place + at, piece);
    bytes = bytes.subspan(piece.size());
    const std::lock_guard lock(mutex_);
    size_ += piece.size();
  }
}

void Spool::read(std::uint64_t offset, std::span<std::byte> to) const {
  while (!to.empty()) {
    const std::size_t at = offset % block_size;
    const Block block = block_at(offset);
    const std::span piece = to.first(std::min(to.size(), block_size - at));
    if (block.memory) std::copy_n(block.memory.get() + at, piece.size(), piece.data());
    if (!block.memory) file_->read(block.place + at, piece);
    to = to.subspan(piece.size());
    offset += piece.size();
  }
}

std::span<const std::byte> Spool::peek(std::uint64_t offset, std::vector<std::byte>& spare) const {
  const std::size_t at = offset % block_size;
  const std::size_t count = std::min(size() - offset, block_size - at);
  if (const Block block = block_at(offset); block.memory) return {block.memory.get() + at, count};
  spare.resize(count);
  read(offset, spare);
  return spare;
}

void Spool::discard(std::uint64_t end) {
  const std::lock_guard lock(mutex_);
  for (; first_ < std::min(end, size_) / block_size; ++first_, blocks_.pop_front())
    blocks_.front().memory ? free_.push_back(blocks_.front()) : free_.push_front(blocks_.front());
}

}  // namespace weft
