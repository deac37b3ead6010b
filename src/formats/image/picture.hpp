// Reading a picture as what it is. Browsers and phones often save one under another format's extension.
#pragma once

#include "formats/formats.hpp"

namespace weft::formats {

/// A PNG or a JPEG, as its first bytes tell. Any other format is refused, by its name if it is a common one.
Contents read_picture(const std::filesystem::path& path, const ReadOptions& options);

}  // namespace weft::formats
