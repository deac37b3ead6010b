#include <algorithm>
#include <cerrno>
#include <cstring>
#include <deque>
#include <mutex>

#include "base/temporary_file.hpp"
#include "base/text.hpp"
#include "formats/elements.hpp"
#include "formats/input_file.hpp"
#include "formats/tiff/pages.hpp"
#include "formats/tiff/tiff.hpp"

namespace weft::formats {
namespace {

namespace fs = std::filesystem;

// Threads that read short stretches at different places each need a band of their own.
constexpr std::size_t most_kept_bands = 8;
constexpr std::size_t most_kept_band_bytes = std::size_t{32} << 20;

// One row of a strip or tile, from its stored samples to elements.
void unpack_samples(const PageFormat& format, const std::byte* from, std::span<std::byte> to) {
  if (format.bits == 1) {
    for (std::size_t k = 0; k < to.size(); ++k) to[k] = (from[k / 8] >> (7 - k % 8)) & std::byte{1};
  } else if (format.bits == 16 && is_float(format.type)) {
    for (std::size_t k = 0; k < to.size() / sizeof(float); ++k) {
      std::uint16_t half = 0;
      std::memcpy(&half, from + k * sizeof half, sizeof half);
      const float value = widen_half(half);
      std::memcpy(&to[k * sizeof value], &value, sizeof value);
    }
  } else {
    std::ranges::copy_n(from, std::ssize(to), to.begin());
  }
}

class TiffReader {
 public:
  // "m" keeps the file from being mapped, which would end the process if it shrank. "c" keeps its strips as they are.
  explicit TiffReader(const fs::path& path) : path_(path), tiff_(path, "rmc") {
    if (tiff_.get() == nullptr)
      refuse_file(path, "it is not a TIFF file, or is cut short or damaged ({})", excerpt(tiff_.take_error()));
    stack_ = read_pages(tiff_, path);
  }

  const TiffStack& stack() const { return stack_; }

  void read(std::uint64_t offset, std::span<std::byte> to) {
    const std::uint64_t page_bytes = stack_.format.page_bytes();
    while (!to.empty()) {
      const std::uint64_t within = offset % page_bytes;
      const std::span part = to.first(std::min<std::uint64_t>(to.size(), page_bytes - within));
      const std::optional<std::uint64_t> start = stack_.pages[offset / page_bytes].start;
      const std::size_t done = start ? read_stretch(*start + within, part) : read_band(offset, part);
      offset += done;
      to = to.subspan(done);
    }
  }

 private:
  // A strip, or a row of tiles, decoded.
  struct Band {
    std::uint64_t offset;  // In the whole array.
    std::vector<std::byte> bytes;
  };

  std::size_t read_stretch(std::uint64_t position, std::span<std::byte> to) const {
    const std::int64_t count = read_at(TIFFFileno(tiff_.get()), position, to);
    if (count < 0) fail("cannot read {}: {}", path_.string(), describe_errno(errno));
    if (count < std::ssize(to)) refuse_file(path_, "the file was cut short while it was being read");
    if (is_swapped_) swap_bytes(to, size_of(part_of(stack_.format.type)));
    return to.size();
  }

  std::size_t read_band(std::uint64_t offset, std::span<std::byte> to) {
    const std::lock_guard lock(mutex_);
    auto band =
        std::ranges::find_if(bands_, [&](const Band& each) { return offset - each.offset < each.bytes.size(); });
    if (band == bands_.end()) {
      while (!bands_.empty() &&
             (bands_.size() == most_kept_bands || bands_.size() * bands_.back().bytes.size() > most_kept_band_bytes))
        bands_.pop_back();
      band = bands_.insert(bands_.begin(), decode_band(offset));
    }
    const std::span rest = std::span(band->bytes).subspan(offset - band->offset);
    const std::size_t count = std::min(rest.size(), to.size());
    std::ranges::copy(rest.first(count), to.begin());
    return count;
  }

  void expect_decoded(bool has_worked, std::uint64_t page) {
    if (const std::string error = tiff_.take_error(); !has_worked || !error.empty())
      refuse_file(path_, "page {} is damaged ({})", page + 1, excerpt(error));
  }

  void turn_to(std::uint64_t page) {
    if (page_ == page) return;
    page_.reset();
    if (TIFFSetSubDirectory(tiff_.get(), stack_.pages[page].directory) == 0) expect_decoded(false, page);
    tiff_.take_error();
    if (tiff_.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR)
      TIFFSetField(tiff_.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    page_ = page;
  }

  Band decode_band(std::uint64_t offset) {
    const PageFormat& format = stack_.format;
    const std::uint64_t page = offset / format.page_bytes();
    turn_to(page);
    TIFF* const tiff = tiff_.get();
    const TiffBlocks blocks(tiff_);
    const std::uint64_t line = offset / format.row_bytes();
    const auto plane = static_cast<std::uint16_t>(line / format.height % format.planes);
    const std::uint64_t row = line % format.height;
    const auto top = static_cast<std::uint32_t>(row - row % blocks.height);
    const std::size_t rows = std::min<std::size_t>(blocks.height, format.height - top);
    const std::size_t pixel_bytes = size_of(format.type) * format.samples;
    const std::size_t stored_row = (blocks.width * format.samples * format.bits + 7) / 8;

    Band band{(line - (row - top)) * format.row_bytes(), std::vector<std::byte>(rows * format.row_bytes())};
    const bool is_tiled = TIFFIsTiled(tiff) != 0;
    block_.resize((is_tiled ? blocks.height : rows) * stored_row);
    for (std::int64_t left = 0; left < format.width; left += blocks.width) {
      const tmsize_t decoded =
          is_tiled
              ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane), block_.data(), std::ssize(block_))
              : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), block_.data(), std::ssize(block_));
      expect_decoded(decoded == std::ssize(block_), page);
      const std::size_t pixels = std::min<std::size_t>(blocks.width, format.width - left);
      for (std::size_t k = 0; k < rows; ++k) {
        unpack_samples(
            format, &block_[k * stored_row],
            std::span(band.bytes).subspan(k * format.row_bytes() + left * pixel_bytes, pixels * pixel_bytes));
      }
    }
    return band;
  }

  fs::path path_;
  TiffHandle tiff_;
  bool is_swapped_ = tiff_.get() != nullptr && TIFFIsByteSwapped(tiff_.get()) != 0;
  TiffStack stack_{};
  std::mutex mutex_;
  std::optional<std::uint64_t> page_;  // The one whose directory libtiff holds.
  std::vector<std::byte> block_;
  std::deque<Band> bands_;  // The newest first.
};

}  // namespace

OpenArray open_tiff(const fs::path& path, const ReadOptions& /*options*/) {
  const InputFile is_readable(path);
  const auto reader = std::make_shared<TiffReader>(path);
  const TiffStack& stack = reader->stack();
  return {.source = {stack.format.type, stack.extents, std::bind_front(&TiffReader::read, reader)},
          .warnings = stack.warnings};
}

}  // namespace weft::formats
