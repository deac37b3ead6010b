// Packed elements from standard input or a named pipe.
#pragma once

#include <deque>
#include <stop_token>

#include "formats/formats.hpp"

namespace weft::formats {

bool is_pipe(const std::filesystem::path& path);

/// Its bytes must be exactly those of the layout.
class Pipe {
 public:
  Pipe(const std::filesystem::path& path, Layout layout);
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe();

  /// All of it, or nothing if it goes on past the limit. Then `next` starts from the beginning.
  std::optional<Buffer> read_whole(std::uint64_t limit);
  /// The elements that have come, flat, after waiting for some. Nothing at the end. Throws Cancelled on a stop.
  std::optional<Buffer> next(const std::stop_token& stop);

 private:
  std::optional<Buffer> read_block(const std::stop_token& stop, bool fills_it);

  std::filesystem::path name_;
  Layout layout_;
  int descriptor_;
  std::uint64_t size_ = 0;
  std::vector<std::byte> begun_;  // Of an element that is not yet whole.
  std::deque<Buffer> kept_;
};

}  // namespace weft::formats
