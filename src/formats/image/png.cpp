#include "formats/image/png.hpp"

#include <png.h>

#include <algorithm>
#include <csetjmp>
#include <exception>
#include <functional>

#include "base/text.hpp"
#include "formats/image/exif.hpp"
#include "formats/image/image.hpp"
#include "formats/input_file.hpp"
#include "formats/limits.hpp"

namespace weft::formats {
namespace {

constexpr std::array colour_types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                  PNG_COLOR_TYPE_RGB_ALPHA};  // For 1 to 4 channels.
constexpr int compression_level = 3;                          // The last of zlib's fast levels.

// Owns libpng's state for one file, and turns its errors into exceptions.
//
// libpng reports an error by longjmp, which runs no destructors, and an exception must not cross its C frames. So
// whatever can fail goes through `call`, and a callback holds its exception until libpng has been left.
class Libpng {
 public:
  explicit Libpng(InputFile& file)
      : path_(file.path()),
        reading_(true),
        transfer_([&file](std::span<std::byte> bytes) { file.read(bytes); }),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning)) {
    create_info();
    png_set_read_fn(png_, this, on_transfer);
  }

  explicit Libpng(AtomicFile& file)
      : path_(file.path()),
        reading_(false),
        transfer_([&file](std::span<std::byte> bytes) { file.write(bytes); }),
        png_(png_create_write_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning)) {
    create_info();
    png_set_write_fn(png_, this, on_transfer, [](png_structp) {});  // The commit flushes.
  }

  Libpng(const Libpng&) = delete;
  Libpng& operator=(const Libpng&) = delete;
  ~Libpng() { destroy(); }

  /// Runs `steps(png, info)`, which must hold no object with a destructor.
  template <class Steps>
  void call(const Steps& steps) {
    if (setjmp(png_jmpbuf(png_)) != 0) throw_error();
    steps(png_, info_);
  }

 private:
  void create_info() {
    info_ = png_create_info_struct(png_);
    if (info_ == nullptr) {
      destroy();
      fail("{}: out of memory while starting libpng", path_.string());
    }
    // `check_size` applies the limits instead, with a message that gives the size.
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }

  void destroy() {
    if (reading_) {
      png_destroy_read_struct(&png_, &info_, nullptr);
    } else {
      png_destroy_write_struct(&png_, &info_);
    }
  }

  [[noreturn]] void throw_error() const {
    if (held_) std::rethrow_exception(held_);
    if (reading_) refuse_file(path_, "the PNG data are damaged ({})", message_.data());
    fail("cannot write {}: {}", path_.string(), message_.data());
  }

  static void on_transfer(png_structp png, png_bytep data, std::size_t size) {
    auto& self = *static_cast<Libpng*>(png_get_io_ptr(png));
    try {
      self.transfer_(std::as_writable_bytes(std::span(data, size)));
    } catch (...) {
      self.held_ = std::current_exception();
    }
    if (self.held_) png_longjmp(png, 1);
  }

  static void on_error(png_structp png, png_const_charp message) {
    auto& kept = static_cast<Libpng*>(png_get_error_ptr(png))->message_;
    std::string_view(message).copy(kept.data(), kept.size() - 1);
    png_longjmp(png, 1);
  }

  static void on_warning(png_structp /*png*/, png_const_charp /*message*/) {}

  std::filesystem::path path_;
  bool reading_;
  std::function<void(std::span<std::byte>)> transfer_;
  std::exception_ptr held_;
  std::array<char, 256> message_{};
  png_structp png_;
  png_infop info_ = nullptr;
};

struct Raster {
  std::int64_t height = 0;
  std::int64_t width = 0;
  int channels = 0;
  int bit_depth = 0;

  std::uint64_t row_bytes() const { return (static_cast<std::uint64_t>(width * channels * bit_depth) + 7) / 8; }
  std::uint64_t bytes() const { return static_cast<std::uint64_t>(height) * row_bytes(); }
};

Raster raster_of(png_structp png, png_infop info) {
  return {.height = png_get_image_height(png, info),
          .width = png_get_image_width(png, info),
          .channels = png_get_channels(png, info),
          .bit_depth = png_get_bit_depth(png, info)};
}

void check_size(const std::filesystem::path& path, const Raster& raster) {
  if (std::max(raster.width, raster.height) > max_png_side || raster.bytes() > max_png_bytes) {
    refuse_file(path, "an image of {} x {} pixels is over the limit for PNG of {} pixels a side and {}", raster.width,
                raster.height, max_png_side, format_bytes(max_png_bytes));
  }
}

// Returns the raster as the file stores it, before palettes and low bit depths are expanded.
Raster read_header(Libpng& library) {
  Raster raster;
  library.call([&](png_structp png, png_infop info) {
    // Skip chunks that do not affect the pixels, whatever their size. In the others, treat libpng's "benign" errors,
    // such as a wrong zlib checksum, as fatal.
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, reinterpret_cast<png_const_bytep>("eXIf"), 1);
    png_set_chunk_malloc_max(png, 0);
    png_set_benign_errors(png, 0);
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_read_info(png, info);
    raster = raster_of(png, info);
  });
  return raster;
}

Buffer read_pixels(Libpng& library, const std::filesystem::path& path, MemoryLimit memory) {
  Raster raster;
  int passes = 0;
  library.call([&](png_structp png, png_infop info) {
    png_set_expand(png);
    png_set_swap(png);
    passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    raster = raster_of(png, info);
  });
  check_size(path, raster);
  memory.expect_room(path, raster.bytes());

  Extents extents{raster.height, raster.width};
  if (raster.channels > 1) extents.push_back(raster.channels);
  Buffer image(raster.bit_depth == 16 ? DType::uint16 : DType::uint8, extents);
  auto* const pixels = reinterpret_cast<png_bytep>(image.mutable_data());
  library.call([&](png_structp png, png_infop info) {
    for (int pass = 0; pass < passes; ++pass) {
      for (std::uint64_t row = 0; row < raster.bytes(); row += raster.row_bytes()) {
        png_read_row(png, pixels + row, nullptr);
      }
    }
    png_read_end(png, info);
  });
  return image;
}

// The eXIf chunk may come before the pixels or after them.
int orientation_of(Libpng& library) {
  std::string_view exif;
  library.call([&](png_structp png, png_infop info) {
    png_unknown_chunkp kept = nullptr;
    if (png_get_unknown_chunks(png, info, &kept) > 0) exif = {reinterpret_cast<const char*>(kept->data), kept->size};
  });
  return exif_orientation(exif).value_or(1);
}

}  // namespace

Buffer read_png(const std::filesystem::path& path, MemoryLimit memory) {
  InputFile file(path);
  Libpng library(file);
  const Raster stored = read_header(library);
  check_size(path, stored);
  if (stored.bytes() / max_deflate_ratio > file.remaining()) {
    refuse_file(path, "the file is cut short: {} bytes cannot hold {} x {} pixels", file.remaining(), stored.width,
                stored.height);
  }
  const Buffer image = read_pixels(library, path, memory);
  return upright(image, orientation_of(library));
}

void check_png(const std::filesystem::path& path, DType type, int rank) {
  if (is_complex(type) || (is_integer(type) && type != DType::uint8 && type != DType::uint16)) {
    refuse_file(path, "a PNG holds uint8, uint16 or bool, or floats as a colour map, not {}; write .npy instead",
                name_of(type));
  }
  check_image_rank(path, "PNG", type, rank);
}

void write_png(AtomicFile& file, const Buffer& array, const Annotations& /*annotations*/) {
  const Buffer image = to_image(file.path(), "PNG", array);
  if (channels_of(image) > std::ssize(colour_types)) {
    refuse_file(file.path(), "a PNG has 1 to 4 channels on its last axis, not the shape {}; write .npy instead",
                format_extents(image.extents()));
  }
  const Raster raster{.height = image.extents()[0],
                      .width = image.extents()[1],
                      .channels = static_cast<int>(channels_of(image)),
                      .bit_depth = image.dtype() == DType::uint16 ? 16 : 8};
  check_size(file.path(), raster);
  const auto* const pixels = reinterpret_cast<png_const_bytep>(image.data());
  Libpng(file).call([&](png_structp png, png_infop info) {
    png_set_IHDR(png, info, static_cast<png_uint_32>(raster.width), static_cast<png_uint_32>(raster.height),
                 raster.bit_depth, colour_types[static_cast<std::size_t>(raster.channels - 1)], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_compression_level(png, compression_level);
    png_write_info(png, info);
    png_set_swap(png);
    for (std::uint64_t row = 0; row < raster.bytes(); row += raster.row_bytes()) png_write_row(png, pixels + row);
    png_write_end(png, info);
  });
}

}  // namespace weft::formats
