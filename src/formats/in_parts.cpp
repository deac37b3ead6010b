#include "formats/in_parts.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/memory.hpp"
#include "base/temporary_file.hpp"
#include "base/text.hpp"
#include "formats/hdf5/hdf5.hpp"
#include "formats/numpy/npy.hpp"
#include "formats/numpy/npy_header.hpp"
#include "formats/raw/raw.hpp"
#include "formats/tiff/tiff.hpp"

namespace weft::formats {
namespace {

namespace fs = std::filesystem;

bool is_npy(const fs::path& path) { return lower_case(path.extension().string()) == ".npy"; }

OpenArray elements_at(const fs::path& path, std::uint64_t start, DType type, Extents extents) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) refuse("cannot read {}: {}", path.string(), describe_errno(errno));
  const std::shared_ptr<void> closer(nullptr, [descriptor](void*) { close(descriptor); });
  const auto read = [path, start, type, descriptor, closer](std::uint64_t offset, std::span<std::byte> to) {
    const std::int64_t count = read_at(descriptor, start + offset, to);
    if (count < 0) fail("cannot read {}: {}", path.string(), describe_errno(errno));
    if (count < std::ssize(to)) refuse_file(path, "the file was cut short while it was being read");
    if (type == DType::boolean) normalise_booleans(to);
  };
  // Booleans must be normalised when read, so nobody can take them straight from the file.
  return {{type, std::move(extents), read}, type != DType::boolean ? std::optional(start) : std::nullopt};
}

class PackedWriter final : public RowWriter {
 public:
  explicit PackedWriter(AtomicFile& file) : file_(file) {}

  void append(const Buffer& rows) override {
    if (extents_) {
      extents_->at(0) += rows.extents().at(0);
    } else {
      type_ = rows.dtype();
      extents_ = rows.extents();
      if (is_npy(file_.path())) file_.write(format_npy_header(file_.path(), type_, *extents_));
    }
    write_raw(file_, rows);
    if (file_.is_direct()) file_.flush();
  }

  // The header's length does not depend on the first extent.
  void finish() override {
    if (extents_ && is_npy(file_.path())) file_.rewrite_start(format_npy_header(file_.path(), type_, *extents_));
  }

 private:
  AtomicFile& file_;
  DType type_ = DType::float32;
  std::optional<Extents> extents_;  // The shape of the rows appended so far.
};

}  // namespace

std::optional<OpenArray> open_array(const fs::path& path, const ReadOptions& options) {
  if (is_tiff(path) || is_hdf5(path)) {
    check_readable(path, options);
    return is_tiff(path) ? open_tiff(path, options) : open_hdf5(path, options);
  }
  if (std::error_code unknown;
      path == standard_stream || !fs::is_regular_file(path, unknown) || !options.columns.empty())
    return std::nullopt;
  const std::uint64_t size = expect_regular_file(path);
  if (is_raw(path) && options.layout)
    return elements_at(path, 0, options.layout->type, extents_for(path, *options.layout, size));
  if (!is_npy(path) || options.layout) return std::nullopt;
  InputFile file(path);
  const NpyHeader header = read_npy_header(file);
  check_npy_size(file, header);
  if (header.half || header.big_endian || (header.fortran_order && header.extents.size() > 1)) return std::nullopt;
  return elements_at(path, size - file.remaining(), header.type, header.extents);
}

bool is_packed(const AtomicFile& file) { return is_raw(file.path()) || (is_npy(file.path()) && !file.is_direct()); }

bool can_write_rows(const AtomicFile& file) { return is_packed(file) || is_tiff(file.path()) || is_hdf5(file.path()); }

std::unique_ptr<RowWriter> write_rows(AtomicFile& file, Forecast forecast) {
  if (is_packed(file)) return std::make_unique<PackedWriter>(file);
  if (file.is_direct()) refuse("cannot write {}: this format cannot go to a pipe or a device", file.path().string());
  return is_tiff(file.path()) ? create_tiff(file, forecast) : create_hdf5(file, forecast);
}

std::pair<fs::path, std::uint64_t> leave_open(AtomicFile& file, DType type, const Extents& extents) {
  if (is_npy(file.path())) file.write(format_npy_header(file.path(), type, extents));
  const std::uint64_t start = file.size();
  return {file.leave_open(element_count(type, extents) * size_of(type)), start};
}

}  // namespace weft::formats
