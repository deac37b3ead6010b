#include "formats/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <cerrno>

#include "base/text.hpp"
#include "formats/input_file.hpp"

namespace weft::formats {
namespace {

constexpr unsigned gzip_block_size = 1U << 16;
constexpr int window_with_gzip_framing = MAX_WBITS + 16;
constexpr int default_memory_level = 8;

}  // namespace

GzipReader::GzipReader(const std::filesystem::path& path)
    : path_(path), size_(expect_regular_file(path)), file_(nullptr, gzclose) {
  file_.reset(gzopen(path.c_str(), "rbe"));
  if (!file_) refuse("cannot read {}: {}", path.string(), describe_errno(errno));
  gzbuffer(file_.get(), gzip_block_size);
}

std::size_t GzipReader::read(std::span<char> bytes) {
  const std::size_t count = gzfread(bytes.data(), 1, bytes.size(), file_.get());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  switch (status) {
    case Z_OK: return count;
    case Z_BUF_ERROR: refuse_file(path_, "the gzip data are cut short");
    case Z_DATA_ERROR: refuse_file(path_, "the gzip data are damaged");
    default: fail("cannot read {}: {}", path_.string(), status == Z_ERRNO ? describe_errno(errno) : zError(status));
  }
}

double GzipReader::progress() const {
  return static_cast<double>(gzoffset(file_.get())) / static_cast<double>(std::max<std::uint64_t>(size_, 1));
}

GzipWriter::GzipWriter(AtomicFile& file) : file_(file), stream_(std::make_unique<z_stream>()), block_(gzip_block_size) {
  const int status = deflateInit2(stream_.get(), Z_BEST_SPEED, Z_DEFLATED, window_with_gzip_framing,
                                  default_memory_level, Z_DEFAULT_STRATEGY);
  if (status != Z_OK) fail("cannot write {}: {}", file.path().string(), zError(status));
}

GzipWriter::~GzipWriter() { deflateEnd(stream_.get()); }

void GzipWriter::write(std::string_view bytes) { compress(bytes, Z_NO_FLUSH); }

void GzipWriter::finish() { compress({}, Z_FINISH); }

void GzipWriter::compress(std::string_view bytes, int flush) {
  stream_->next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream_->avail_in = static_cast<uInt>(bytes.size());
  do {
    stream_->next_out = block_.data();
    stream_->avail_out = gzip_block_size;
    if (deflate(stream_.get(), flush) == Z_STREAM_ERROR) bug("a gzip stream was written after its end");
    file_.write(std::as_bytes(std::span(block_).first(gzip_block_size - stream_->avail_out)));
  } while (stream_->avail_out == 0);
}

}  // namespace weft::formats
