#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/text.hpp"
#include "formats/elements.hpp"
#include "formats/input_file.hpp"
#include "formats/limits.hpp"
#include "formats/tiff/description.hpp"
#include "formats/tiff/pages.hpp"
#include "formats/tiff/tiff.hpp"

namespace weft::formats {
namespace {

// Leaves room below 4 GiB for the most directories that a file can have.
constexpr double most_classic_bytes = 3.75 * (1 << 30);
constexpr std::uint64_t strip_bytes = 1 << 18;
constexpr std::int64_t most_samples = 4;

int sample_format_of(DType type) {
  if (is_complex(type)) return SAMPLEFORMAT_COMPLEXIEEEFP;
  if (is_float(type)) return SAMPLEFORMAT_IEEEFP;
  return type == integer_type(size_of(type), true) ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

class TiffWriter final : public RowWriter {
 public:
  TiffWriter(AtomicFile& file, Forecast forecast) : name_(file.path()), temporary_(file.leave_open(0)) {
    open(forecast.bytes && *forecast.bytes < most_classic_bytes ? "w" : "w8");
  }

  void append(const Buffer& rows) override {
    extents_.empty() ? start(rows) : void(extents_[0] += rows.extents()[0]);
    for (std::size_t at = 0; at < rows.byte_size(); at += page_.row_bytes()) {
      if (row_ == 0) start_page();
      write_row({rows.data() + at, page_.row_bytes()});
      if (++row_ == page_.height && is_stack_) finish_page();
    }
  }

  void finish() override {
    if (row_ > 0) finish_page();
    if (pages_ == 0)
      refuse_file(name_, "a TIFF file cannot have the empty shape {}; write .npy instead", format_extents(extents_));
    // The first extent is known only now, so a description is added to the first page afterwards.
    if (extents_.size() != page_.extents().size() + (pages_ > 1 ? 1 : 0)) {
      open("r+mc");
      set(TIFFTAG_IMAGEDESCRIPTION, describe_shape(extents_).c_str());
      expect(TIFFRewriteDirectory(tiff_->get()) == 1);
    }
    tiff_.reset();
  }

 private:
  void open(const char* mode) { expect(tiff_.emplace(temporary_, mode).get() != nullptr); }

  void expect(bool has_worked) {
    if (!has_worked) fail("cannot write {}: {} ({})", name_.string(), describe_errno(errno), tiff_->take_error());
  }

  template <class... Values>
  void set(std::uint32_t tag, Values... values) {
    expect(TIFFSetField(tiff_->get(), tag, values...) == 1);
  }

  // A short last axis holds the samples of a pixel. The page of a single image grows with each piece.
  void start(const Buffer& rows) {
    check_tiff(name_, rows.dtype(), rows.rank());
    extents_ = rows.extents();
    const bool has_samples = rows.rank() > 2 && extents_.back() <= most_samples;
    const std::size_t across = extents_.size() - (has_samples ? 2 : 1);
    is_stack_ = across > 1;
    page_ = {.type = rows.dtype(),
             .bits = static_cast<std::uint16_t>(rows.dtype() == DType::boolean ? 1 : 8 * size_of(rows.dtype())),
             .planes = 1,
             .height = std::max<std::int64_t>(extents_[across - 1], 1),
             .width = extents_[across],
             .samples = has_samples ? extents_.back() : 1};
  }

  void start_page() {
    if (++pages_ > max_tiff_pages)
      refuse_file(name_, "a TIFF file has at most {} pages; write .h5 instead", max_tiff_pages);
    if (!std::in_range<std::int32_t>(std::max(page_.width, page_.height)))
      refuse_file(name_, "the shape {} is too large for a TIFF file; write .h5 instead", format_extents(extents_));
    const int colours = page_.samples >= 3 ? 3 : 1;
    set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(page_.width));
    set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(page_.height));
    set(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(std::max<std::uint64_t>(strip_bytes / page_.row_bytes(), 1)));
    set(TIFFTAG_BITSPERSAMPLE, int{page_.bits});
    set(TIFFTAG_SAMPLEFORMAT, sample_format_of(page_.type));
    set(TIFFTAG_SAMPLESPERPIXEL, static_cast<int>(page_.samples));
    set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    set(TIFFTAG_PHOTOMETRIC, colours == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
    if (page_.samples > colours) set(TIFFTAG_EXTRASAMPLES, 1, &alpha);
  }

  // libtiff may change the row that it is given, so it gets a copy.
  void write_row(std::span<const std::byte> elements) {
    if (page_.bits == 1) {
      stored_.assign((elements.size() + 7) / 8, std::byte{});
      for (std::size_t k = 0; k < elements.size(); ++k) stored_[k / 8] |= elements[k] << (7 - k % 8);
    } else {
      stored_.assign(elements.begin(), elements.end());
    }
    expect(TIFFWriteScanline(tiff_->get(), stored_.data(), row_, 0) == 1);
  }

  void finish_page() {
    expect(TIFFWriteDirectory(tiff_->get()) == 1);
    row_ = 0;
  }

  std::filesystem::path name_;
  std::filesystem::path temporary_;
  std::optional<TiffHandle> tiff_;
  Extents extents_;  // Of the rows so far.
  PageFormat page_{};
  bool is_stack_ = false;
  std::size_t pages_ = 0;
  std::uint32_t row_ = 0;
  std::vector<std::byte> stored_;
};

}  // namespace

void check_tiff(const std::filesystem::path& path, DType /*type*/, int rank) {
  if (rank < 2)
    refuse_file(path, "a TIFF file holds an image or a stack, not an array of rank {}; write .npy instead", rank);
}

std::unique_ptr<RowWriter> create_tiff(AtomicFile& file, Forecast forecast) {
  return std::make_unique<TiffWriter>(file, forecast);
}

}  // namespace weft::formats
