#include "formats/image/picture.hpp"

#include <algorithm>

#include "formats/image/jpeg.hpp"
#include "formats/image/png.hpp"
#include "formats/input_file.hpp"

namespace weft::formats {
namespace {

struct Signature {
  std::string_view format;
  std::size_t offset;
  std::string_view bytes;
};

constexpr std::array unread_pictures{Signature{"GIF", 0, "GIF8"},  Signature{"TIFF", 0, "II*"},
                                     Signature{"TIFF", 0, "MM"},   Signature{"BMP", 0, "BM"},
                                     Signature{"WebP", 8, "WEBP"}, Signature{"HEIF or AVIF", 4, "ftyp"}};
constexpr std::uint64_t longest_signature = 12;

}  // namespace

Contents read_picture(const std::filesystem::path& path, const ReadOptions& options) {
  InputFile file(path);
  const std::string start = file.read_text(std::min(file.remaining(), longest_signature));
  if (start.starts_with(png_signature)) return {read_png(path, options.memory)};
  if (start.starts_with(jpeg_signature)) return read_jpeg(path, options.memory);
  for (const auto& [format, offset, bytes] : unread_pictures) {
    if (start.find(bytes, offset) == offset)
      refuse_file(path, "it is a {} picture, whatever its name; convert it to PNG", format);
  }
  refuse_file(path, "not a PNG or JPEG file: it lacks their signatures");
}

}  // namespace weft::formats
