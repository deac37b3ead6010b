// Packed elements from standard input or a named pipe.
#pragma once

#include <deque>
#include <stop_token>

#include "formats/formats.hpp"

namespace weft::formats {

bool is_pipe(const std::filesystem::path& path);

/// The pipe's total length must match the layout.
class Pipe {
 public:
  Pipe(const std::filesystem::path& path, Layout layout);
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe();

  /// Reads the whole array, or returns nothing if it exceeds `limit` bytes. `next` then replays it from the start.
  std::optional<Buffer> read_whole(std::uint64_t limit);
  /// Waits for some elements and returns them as a vector, or nothing at the end. Throws Cancelled on a stop.
  std::optional<Buffer> next(const std::stop_token& stop);

 private:
  std::optional<Buffer> read_block(const std::stop_token& stop, bool fills_it);

  std::filesystem::path name_;
  Layout layout_;
  int descriptor_;
  std::uint64_t size_ = 0;
  std::vector<std::byte> partial_element_;  // The bytes of a partly received element.
  std::deque<Buffer> kept_;
};

}  // namespace weft::formats
