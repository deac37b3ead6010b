#include "formats/raw/pipe.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/memory.hpp"
#include "base/text.hpp"
#include "formats/input_file.hpp"
#include "formats/raw/raw.hpp"

namespace weft::formats {
namespace {

constexpr int block_bytes = 1 << 20;
constexpr int watch_milliseconds = 20;

}  // namespace

bool is_pipe(const std::filesystem::path& path) {
  std::error_code unknown;
  return path == standard_stream || std::filesystem::is_fifo(path, unknown);
}

// O_NONBLOCK, since a blocking open would wait for the writer, which may be blocked on another of the pipes.
Pipe::Pipe(const std::filesystem::path& path, Layout layout)
    : name_(path == standard_stream ? "standard input" : path),
      layout_(std::move(layout)),
      descriptor_(path == standard_stream ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                          : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  if (descriptor_ < 0) refuse("cannot read {}: {}", name_.string(), describe_errno(errno));
  fcntl(descriptor_, F_SETPIPE_SZ, block_bytes);  // Only for speed.
}

Pipe::~Pipe() { close(descriptor_); }

std::optional<Buffer> Pipe::read_block(const std::stop_token& stop, bool fills_it) {
  const std::size_t element = size_of(layout_.type);
  const Buffer block(DType::uint8, {block_bytes});
  std::size_t filled = std::ranges::copy(std::exchange(partial_element_, {}), block.mutable_data()).out - block.data();
  bool has_ended = false;
  while (!has_ended && filled < (fills_it ? block_bytes : element)) {
    if (stop.stop_requested()) throw Cancelled();
    if (pollfd watch{descriptor_, POLLIN, 0}; poll(&watch, 1, watch_milliseconds) <= 0) continue;
    const ssize_t count = read(descriptor_, block.mutable_data() + filled, block_bytes - filled);
    if (count < 0 && errno != EINTR && errno != EAGAIN)
      refuse("cannot read {}: {}", name_.string(), describe_errno(errno));
    filled += std::max<ssize_t>(count, 0);
    has_ended = count == 0;
  }
  partial_element_.assign(block.data() + filled - filled % element, block.data() + filled);
  filled -= partial_element_.size();
  size_ += filled;
  if (const std::uint64_t most = layout_.extents ? element_count(layout_.type, *layout_.extents) * element : size_;
      size_ > most)
    refuse_file(name_, "the layout needs {} bytes, but there are more; check the layout", most);
  if (has_ended) extents_for(name_, layout_, size_ + partial_element_.size());
  if (filled == 0) return std::nullopt;
  if (layout_.type == DType::boolean) normalise_booleans({block.mutable_data(), filled});
  return Buffer::view(layout_.type, {static_cast<std::int64_t>(filled / element)}, block.data()).clone();
}

std::optional<Buffer> Pipe::read_whole(std::uint64_t limit) {
  while (const std::optional<Buffer> block = read_block({}, true)) {
    kept_.push_back(*block);
    if (size_ > limit) return std::nullopt;
  }
  Buffer array(layout_.type, extents_for(name_, layout_, size_));
  // Each block is freed as it is copied, so the elements are never held twice.
  for (std::byte* to = array.mutable_data(); !kept_.empty(); kept_.pop_front())
    to = std::copy_n(kept_[0].data(), kept_[0].byte_size(), to);
  return array;
}

std::optional<Buffer> Pipe::next(const std::stop_token& stop) {
  if (kept_.empty()) return read_block(stop, false);
  Buffer block = kept_[0];
  kept_.pop_front();
  return block;
}

}  // namespace weft::formats
