#include "formats/image/image.hpp"

#include <algorithm>
#include <iterator>

#include "base/text.hpp"
#include "formats/image/colour_map.hpp"
#include "formats/input_file.hpp"

namespace weft::formats {

void check_image_rank(const std::filesystem::path& path, std::string_view format, DType type, int rank) {
  if (rank < 2 || (rank > 3 && !is_float(type))) {
    refuse_file(path, "a {} holds an image [H, W] or [H, W, C], not an array of rank {}; write .npy instead", format,
                rank);
  }
}

Buffer to_image(const std::filesystem::path& path, std::string_view format, const Buffer& array) {
  const std::string shape = format_extents(array.extents());
  if (array.size() == 0) refuse_file(path, "a {} cannot have the empty shape {}; write .npy instead", format, shape);
  if (is_float(array.dtype())) {
    Extents plane;
    std::ranges::copy_if(array.extents(), std::back_inserter(plane), [](std::int64_t extent) { return extent > 1; });
    if (plane.size() != 2) {
      refuse_file(path,
                  "floats are drawn as a colour map, which needs exactly two axes longer than 1, not the shape {}; "
                  "take a slice, convert a colour image to uint8, or write .npy instead",
                  shape);
    }
    return colour_map(array.reshaped(plane));
  }
  if (array.dtype() != DType::boolean) return array;
  Buffer image(DType::uint8, array.extents());
  std::ranges::transform(array.values<bool>(), image.mutable_values<std::uint8_t>().begin(),
                         [](bool set) { return static_cast<std::uint8_t>(set ? 255 : 0); });
  return image;
}

}  // namespace weft::formats
