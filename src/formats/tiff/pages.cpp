#include "formats/tiff/pages.hpp"

#include <algorithm>
#include <utility>

#include "base/temporary_file.hpp"
#include "base/text.hpp"
#include "formats/elements.hpp"
#include "formats/input_file.hpp"
#include "formats/limits.hpp"
#include "formats/tiff/description.hpp"

namespace weft::formats {
namespace {

namespace fs = std::filesystem;

std::optional<DType> type_of_samples(std::uint16_t kind, std::uint16_t bits) {
  if (kind == SAMPLEFORMAT_IEEEFP && (bits == 16 || bits == 32)) return DType::float32;
  if (kind == SAMPLEFORMAT_IEEEFP && bits == 64) return DType::float64;
  if (kind == SAMPLEFORMAT_COMPLEXIEEEFP && bits == 64) return DType::complex64;
  if (kind == SAMPLEFORMAT_COMPLEXIEEEFP && bits == 128) return DType::complex128;
  if (kind != SAMPLEFORMAT_UINT && kind != SAMPLEFORMAT_INT && kind != SAMPLEFORMAT_VOID) return std::nullopt;
  if (bits == 1) return DType::boolean;
  return bits % 8 == 0 ? integer_type(bits / 8, kind == SAMPLEFORMAT_INT) : std::nullopt;
}

class PageReader {
 public:
  PageReader(TiffHandle& tiff, const fs::path& path) : tiff_(tiff), path_(path), size_(expect_regular_file(path)) {}

  TiffStack operator()() {
    do {
      const bool is_image =
          (tiff_.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0;
      if (is_image) add_page();
      tiff_.take_error();
    } while (has_next());
    if (stack_.pages.empty()) refuse_file(path_, "it holds only thumbnails or masks");
    find_extents();
    expect_credible_size(path_, stack_.format.type, stack_.extents, size_);
    return std::move(stack_);
  }

 private:
  template <class... Args>
  [[noreturn]] void refuse_page(fmt::format_string<Args...> message, Args&&... args) const {
    refuse_file(path_, "page {} {}", stack_.pages.size() + 1, fmt::format(message, std::forward<Args>(args)...));
  }

  // libtiff takes a link that is cut off for the end of the chain, so the last directory's length is checked here.
  bool has_next() {
    if (TIFFLastDirectory(tiff_.get()) != 0) {
      expect_whole_directory();
      return false;
    }
    if (TIFFReadDirectory(tiff_.get()) == 0)
      refuse_page("cannot be read, so the file is cut short or damaged ({})", excerpt(tiff_.take_error()));
    return true;
  }

  void expect_whole_directory() const {
    const bool is_big = TIFFIsBigTIFF(tiff_.get()) != 0;
    const std::uint64_t start = TIFFCurrentDirOffset(tiff_.get());
    std::uint64_t entries = 0;
    const auto count = std::as_writable_bytes(std::span(&entries, 1)).first(is_big ? 8 : 2);
    read_at(TIFFFileno(tiff_.get()), start, count);
    if (TIFFIsByteSwapped(tiff_.get()) != 0) swap_bytes(count, count.size());
    if (start + count.size() + (is_big ? 20 * entries + 8 : 12 * entries + 4) > size_)
      refuse_file(path_, "the file is cut short after page {}", stack_.pages.size());
  }

  PageFormat format_of_page() const {
    const auto bits = tiff_.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const auto kind = tiff_.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const std::optional<DType> type = type_of_samples(kind, bits);
    if (!type) refuse_page("has samples of {} bits in format {}; save it with 8, 16 or 32 bits", bits, kind);
    if (tiff_.tag<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) refuse_page("is a volume; save a page for each slice");
    const auto compression = tiff_.tag<std::uint16_t>(TIFFTAG_COMPRESSION);
    if (TIFFIsCODECConfigured(compression) == 0)
      refuse_page("has compression {}, which libtiff cannot read; save it with Deflate or LZW", compression);
    const std::int64_t samples = tiff_.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const bool has_planes = tiff_.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    if (tiff_.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR &&
        (compression != COMPRESSION_JPEG || has_planes))
      refuse_page("has YCbCr colours that libjpeg does not convert; save it as RGB");
    return {.type = *type,
            .bits = bits,
            .planes = has_planes ? samples : 1,
            .height = tiff_.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH),
            .width = tiff_.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
            .samples = has_planes ? 1 : samples};
  }

  // What the values are, unless they are grey levels or RGB. ImageJ's palette only colours the measured values, and
  // tifffile marks every mask as having white for 0.
  std::string_view unusual_meaning() const {
    std::uint16_t kind = PHOTOMETRIC_MINISBLACK;
    TIFFGetField(tiff_.get(), TIFFTAG_PHOTOMETRIC, &kind);
    switch (kind) {
      case PHOTOMETRIC_PALETTE:
        return description_.starts_with("ImageJ=") ? "" : "the indices into its palette, and not colours";
      case PHOTOMETRIC_MINISWHITE: return stack_.format.bits == 1 ? "" : "as stored, with 0 for white";
      case PHOTOMETRIC_SEPARATED: return "inks such as CMYK, and not RGB";
      case PHOTOMETRIC_CIELAB:
      case PHOTOMETRIC_ICCLAB:
      case PHOTOMETRIC_ITULAB: return "L*a*b*, and not RGB";
      default: return "";
    }
  }

  void add_page() {
    const PageFormat format = format_of_page();
    if (stack_.pages.empty()) {
      expect_credible_size(path_, format.type, format.extents(), size_);
      stack_.format = format;
      if (const char* text = tiff_.tag<const char*>(TIFFTAG_IMAGEDESCRIPTION)) description_ = text;
      if (const std::string_view meaning = unusual_meaning(); !meaning.empty())
        stack_.warnings.push_back(fmt::format("{}: the values are {}", path_.string(), meaning));
    } else if (format != stack_.format) {
      refuse_page("is {} {}, but the first is {} {}; the pages of a stack must be alike", name_of(format.type),
                  format_extents(format.extents()), name_of(stack_.format.type),
                  format_extents(stack_.format.extents()));
    }
    stack_.pages.push_back({TIFFCurrentDirOffset(tiff_.get()), check_blocks()});
  }

  // Gives the page's `start`.
  std::optional<std::uint64_t> check_blocks() const {
    TIFF* const tiff = tiff_.get();
    const PageFormat& format = stack_.format;
    const bool is_tiled = TIFFIsTiled(tiff) != 0;
    const bool is_plain = tiff_.tag<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
    const TiffBlocks blocks(tiff_);
    const std::uint32_t count = is_tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    if (count == 0 || blocks.height == 0 || blocks.width == 0) refuse_page("has no pixels");
    const std::uint64_t stored_row = is_tiled ? TIFFTileRowSize64(tiff) : TIFFScanlineSize64(tiff);
    const std::uint64_t start = TIFFGetStrileOffset(tiff, 0);
    bool is_stretch = is_plain && !is_tiled && format.bits == 8 * size_of(format.type) &&
                      tiff_.tag<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB;
    for (std::uint64_t block = 0, next = start; block < count; ++block) {
      const std::uint64_t offset = TIFFGetStrileOffset(tiff, block);
      const std::uint64_t bytes = TIFFGetStrileByteCount(tiff, block);
      if (offset == 0 || bytes == 0)
        refuse_page("lacks some of its pixels, so the file is sparse, unfinished or cut short");
      const std::uint64_t top = is_tiled ? 0 : block % (count / format.planes) * blocks.height;
      const std::uint64_t rows = is_tiled ? blocks.height : std::min<std::uint64_t>(blocks.height, format.height - top);
      if (offset > size_ || bytes > size_ - offset || (is_plain && bytes / rows < stored_row))
        refuse_page("has more pixels than are stored, so the file is cut short");
      is_stretch = is_stretch && offset == next;
      next = offset + rows * stored_row;
    }
    if (is_stretch) return start;
    const double band = static_cast<double>(blocks.height) *
                        static_cast<double>(size_of(format.type) * format.samples) *
                        static_cast<double>(std::max<std::int64_t>(format.width, blocks.width));
    if (band > max_block_bytes)
      refuse_page("has a strip or a row of tiles over the limit of {}; save it with smaller ones",
                  format_bytes(max_block_bytes));
    return std::nullopt;
  }

  void find_extents() {
    const Extents page = stack_.format.extents();
    const std::int64_t samples = stack_.format.planes * stack_.format.samples;
    const std::optional<StatedShape> stated = shape_in_description(description_, page, samples);
    const std::vector<TiffPage>& pages = stack_.pages;
    if (stated && stated->has_one_directory && pages.size() > 1)
      refuse_file(path_, "it holds a stack with one directory, and other images after it; save each in a file");
    if (stated && stated->is_one_stack && stated->pages > std::ssize(pages)) add_unlisted_pages(stated->pages);
    if (stated && stated->pages == std::ssize(pages)) {
      stack_.extents = stated->extents;
      return put_in_order(order_of_pages(description_, pages.size(), samples));
    }
    stack_.extents = page;
    if (pages.size() > 1) stack_.extents.insert(stack_.extents.begin(), std::ssize(pages));
    // Pages that were appended one by one each state their own shape.
    if (stated && stated->pages > 1) {
      stack_.warnings.push_back(fmt::format(
          "{}: it states an image of {} in {} pages, but has {}; it may hold several images or a part of one, and is "
          "read as {}",
          path_.string(), format_extents(stated->extents), stated->pages, pages.size(),
          format_extents(stack_.extents)));
    }
  }

  void put_in_order(const std::optional<std::vector<std::size_t>>& order) {
    if (!order) refuse_file(path_, "its OME-XML does not give each plane a page of its own");
    std::vector<TiffPage> ordered;
    for (const std::size_t page : *order) ordered.push_back(stack_.pages[page]);
    stack_.pages = std::move(ordered);
  }

  // ImageJ writes a stack of over 4 GB with one directory, and the other pages right after the first.
  void add_unlisted_pages(std::int64_t count) {
    const TiffPage first = stack_.pages[0];
    const std::uint64_t bytes = stack_.format.page_bytes();
    if (stack_.pages.size() > 1 || !first.start || std::cmp_less((size_ - *first.start) / bytes, count))
      refuse_file(path_, "its description promises {} pages, so the file is cut short", count);
    if (std::cmp_greater(count, max_tiff_pages)) refuse_file(path_, "it has over {} pages", max_tiff_pages);
    for (std::int64_t k = 1; k < count; ++k) stack_.pages.push_back({first.directory, *first.start + k * bytes});
  }

  TiffHandle& tiff_;
  const fs::path& path_;
  std::uint64_t size_;
  std::string description_;
  TiffStack stack_{};
};

}  // namespace

Extents PageFormat::extents() const {
  if (planes > 1) return {planes, height, width};
  return samples > 1 ? Extents{height, width, samples} : Extents{height, width};
}

TiffBlocks::TiffBlocks(const TiffHandle& tiff)
    : height(TIFFIsTiled(tiff.get()) != 0 ? tiff.tag<std::uint32_t>(TIFFTAG_TILELENGTH)
                                          : std::min(tiff.tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP),
                                                     tiff.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH))),
      width(tiff.tag<std::uint32_t>(TIFFIsTiled(tiff.get()) != 0 ? TIFFTAG_TILEWIDTH : TIFFTAG_IMAGEWIDTH)) {}

TiffStack read_pages(TiffHandle& tiff, const fs::path& path) { return PageReader(tiff, path)(); }

}  // namespace weft::formats
