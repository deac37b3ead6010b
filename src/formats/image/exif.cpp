#include "formats/image/exif.hpp"

#include <algorithm>
#include <utility>

#include "formats/image/image.hpp"

namespace weft::formats {

// After the signature, which only a JPEG needs, comes a TIFF file: its byte order, 42, and the offset of a directory.
// That is a count, then entries of a tag, a type, a count and a value.
std::optional<int> exif_orientation(std::string_view segment) {
  constexpr std::string_view signature("Exif\0\0", 6);
  constexpr std::size_t orientation_tag = 0x112;
  constexpr std::size_t long_type = 4;
  constexpr std::size_t entry_size = 12;
  const std::string_view tiff = segment.substr(segment.starts_with(signature) ? signature.size() : 0);
  const bool big_endian = tiff.starts_with("MM");
  // Reads an unsigned integer, or 0 if it would extend past the end.
  const auto number_at = [&](std::size_t at, std::size_t size) {
    std::size_t value = 0;
    for (std::size_t k = 0; k < size && at + size <= tiff.size(); ++k) {
      value = (value << 8) | static_cast<unsigned char>(tiff[at + (big_endian ? k : size - 1 - k)]);
    }
    return value;
  };
  if (number_at(2, 2) != 42) return std::nullopt;
  const std::size_t directory = number_at(4, 4);
  for (std::size_t k = 0; k < number_at(directory, 2); ++k) {
    const std::size_t entry = directory + 2 + k * entry_size;
    if (number_at(entry, 2) != orientation_tag) continue;
    const std::size_t value = number_at(entry + 8, number_at(entry + 2, 2) == long_type ? 4 : 2);
    if (value >= 1 && value <= 8) return static_cast<int>(value);
  }
  return std::nullopt;
}

Buffer upright(const Buffer& image, int orientation) {
  if (orientation == 1) return image;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const std::int64_t height = image.extents()[0];
  const std::int64_t width = image.extents()[1];
  const std::int64_t pixel_bytes = channels_of(image) * size_of(image.dtype());

  Extents extents = image.extents();
  if (transposed) std::swap(extents[0], extents[1]);
  Buffer turned(image.dtype(), extents);
  std::byte* next = turned.mutable_data();
  for (std::int64_t y = 0; y < extents[0]; ++y) {
    for (std::int64_t x = 0; x < extents[1]; ++x) {
      const auto [row, column] = transposed ? std::pair(x, y) : std::pair(y, x);
      const std::int64_t pixel =
          (from_bottom ? height - 1 - row : row) * width + (from_right ? width - 1 - column : column);
      next = std::copy_n(image.data() + pixel * pixel_bytes, pixel_bytes, next);
    }
  }
  return turned;
}

}  // namespace weft::formats
