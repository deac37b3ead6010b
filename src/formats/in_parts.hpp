// Arrays that are read or written a part at a time: npy, .bin, TIFF and HDF5 files.
#pragma once

#include "formats/formats.hpp"
#include "weft/job.hpp"

namespace weft::formats {

struct OpenArray {
  Source source;                         // Its reads throw if the file has been truncated or damaged.
  std::optional<std::uint64_t> start{};  // The file offset of the first element, where all lie there as in memory.
  std::vector<std::string> warnings{};
};

/// Reads and checks only the header. Returns nothing if the file needs `read_array`, to be read or to be diagnosed.
std::optional<OpenArray> open_array(const std::filesystem::path& path, const ReadOptions& options);

/// Writes what `write_array` would, from pieces along the first axis.
class RowWriter {
 public:
  virtual ~RowWriter() = default;

  virtual void append(const Buffer& rows) = 0;
  /// Completes the file. Call it after at least one `append`.
  virtual void finish() = 0;
};

/// What is known of an array before its first rows.
struct Forecast {
  std::optional<double> bytes{};
  bool comes_whole = false;  // Whether there will be only one piece.
};

bool can_write_rows(const AtomicFile& file);
std::unique_ptr<RowWriter> write_rows(AtomicFile& file, Forecast forecast = {});

/// Whether the file's elements lie as in memory, so that other processes can write them: npy or .bin.
bool is_packed(const AtomicFile& file);
/// Writes all of such a file but its elements, and reserves their space. Returns a path to it, and their offset.
std::pair<std::filesystem::path, std::uint64_t> leave_open(AtomicFile& file, DType type, const Extents& extents);

}  // namespace weft::formats
