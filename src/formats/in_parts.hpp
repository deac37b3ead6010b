// Arrays that are read or written a part at a time: npy and .bin files.
#pragma once

#include <functional>

#include "formats/formats.hpp"

namespace weft::formats {

struct OpenArray {
  DType type;
  Extents extents;
  /// From an offset into the row-major bytes. Threads may call it at once. It refuses a file that has been cut short.
  std::function<void(std::uint64_t offset, std::span<std::byte> to)> read;
};

/// Reads and checks the header alone. Nothing for a file that only `read_array` can read, or can tell the fault of.
std::optional<OpenArray> open_array(const std::filesystem::path& path, const ReadOptions& options);

/// Writes what `write_array` would, from pieces along the first axis.
class RowWriter {
 public:
  static bool can_write(const AtomicFile& file);

  explicit RowWriter(AtomicFile& file) : file_(file) {}

  void append(const Buffer& rows);
  /// After at least one piece.
  void finish();

 private:
  AtomicFile& file_;
  DType type_ = DType::float32;
  std::optional<Extents> extents_;  // So far.
};

}  // namespace weft::formats
