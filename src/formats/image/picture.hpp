// Detects a picture's format from its content. Browsers and phones often save one under the wrong extension.
#pragma once

#include "formats/formats.hpp"

namespace weft::formats {

/// Reads a PNG or a JPEG. Any other format is refused, and the error names it if it is a common one.
Contents read_picture(const std::filesystem::path& path, const ReadOptions& options);

}  // namespace weft::formats
