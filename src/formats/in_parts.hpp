// Arrays that are read or written a part at a time: npy and .bin files.
#pragma once

#include "formats/formats.hpp"
#include "weft/job.hpp"

namespace weft::formats {

struct OpenArray {
  Source source;        // It refuses a file that has been cut short.
  std::uint64_t start;  // Of the elements in the file.
};

/// Reads and checks the header alone. Nothing for a file that only `read_array` can read, or can tell the fault of.
std::optional<OpenArray> open_array(const std::filesystem::path& path, const ReadOptions& options);

/// Writes what `write_array` would, from pieces along the first axis.
class RowWriter {
 public:
  static bool can_write(const AtomicFile& file);

  explicit RowWriter(AtomicFile& file) : file_(file) {}

  void append(const Buffer& rows);
  /// In place of any piece: leaves room for all elements, for other processes to write. Gives the file and the offset.
  std::pair<std::filesystem::path, std::uint64_t> leave_open(DType type, const Extents& extents);
  /// After at least one piece.
  void finish();

 private:
  AtomicFile& file_;
  DType type_ = DType::float32;
  std::optional<Extents> extents_;  // So far.
};

}  // namespace weft::formats
