// Arrays that are read or written a part at a time: npy and .bin files.
#pragma once

#include "formats/formats.hpp"
#include "weft/job.hpp"

namespace weft::formats {

struct OpenArray {
  Source source;        // Its reads throw if the file has been truncated.
  std::uint64_t start;  // The file offset of the first element.
};

/// Reads and checks only the header. Returns nothing if the file needs `read_array`, to be read or to be diagnosed.
std::optional<OpenArray> open_array(const std::filesystem::path& path, const ReadOptions& options);

/// Writes what `write_array` would, from pieces along the first axis.
class RowWriter {
 public:
  static bool can_write(const AtomicFile& file);

  explicit RowWriter(AtomicFile& file) : file_(file) {}

  void append(const Buffer& rows);
  /// Instead of `append`: reserves space for other processes to write the elements. Returns the file and the offset.
  std::pair<std::filesystem::path, std::uint64_t> leave_open(DType type, const Extents& extents);
  /// Writes the final shape into an npy header. Call it after at least one `append`.
  void finish();

 private:
  AtomicFile& file_;
  DType type_ = DType::float32;
  std::optional<Extents> extents_;  // The shape of the rows appended so far.
};

}  // namespace weft::formats
