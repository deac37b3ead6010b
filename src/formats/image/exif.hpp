// Which way up a photograph is. Cameras store the sensor's rows, and note in Exif how to turn them.
#pragma once

#include <optional>
#include <string_view>

#include "weft/buffer.hpp"

namespace weft::formats {

/// The orientation, 1 to 8, in a JPEG's APP1 segment or a PNG's eXIf chunk. Nothing where it states no valid one.
std::optional<int> exif_orientation(std::string_view segment);

/// The image, [H, W] or [H, W, C], as a viewer shows it.
Buffer upright(const Buffer& image, int orientation);

}  // namespace weft::formats
