// Streams that are compressed with gzip.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/atomic_file.hpp"

struct gzFile_s;
struct z_stream_s;

namespace weft::formats {

/// Reads a file, and decompresses it if its content is gzip: downloads often unpack a file and keep its name.
class GzipReader {
 public:
  explicit GzipReader(const std::filesystem::path& path);

  /// Gives the number of bytes read, which is 0 only at the end. Refuses cut or damaged data.
  std::size_t read(std::span<char> bytes);
  /// The share of the file that has been read.
  double progress() const;

 private:
  std::filesystem::path path_;
  std::uint64_t size_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

/// Compresses into a file.
class GzipWriter {
 public:
  explicit GzipWriter(AtomicFile& file);
  GzipWriter(const GzipWriter&) = delete;
  GzipWriter& operator=(const GzipWriter&) = delete;
  ~GzipWriter();

  /// Takes less than 4 GiB at a time.
  void write(std::string_view bytes);
  /// Ends the stream.
  void finish();

 private:
  void compress(std::string_view bytes, int flush);

  AtomicFile& file_;
  std::unique_ptr<z_stream_s> stream_;
  std::vector<unsigned char> block_;
};

}  // namespace weft::formats
