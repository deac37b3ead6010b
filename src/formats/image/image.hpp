// What the writers of pictures share. `format` is a name for messages, such as "PNG".
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "weft/buffer.hpp"

namespace weft::formats {

/// Refuses a rank that no picture of this type has.
void check_image_rank(const std::filesystem::path& path, std::string_view format, DType type, int rank);

/// The array as unsigned samples, [H, W] or [H, W, C]. True becomes 255, and floats become a colour map.
Buffer to_image(const std::filesystem::path& path, std::string_view format, const Buffer& array);

inline std::int64_t channels_of(const Buffer& image) { return image.rank() == 3 ? image.extents()[2] : 1; }

}  // namespace weft::formats
