// Packed little-endian elements with no header: .bin files and the standard streams.
#pragma once

#include "formats/formats.hpp"

namespace weft::formats {

constexpr std::string_view standard_stream = "-";

/// The shape of an array of `size` bytes. Refuses a size that does not match the layout.
Extents extents_for(const std::filesystem::path& name, const Layout& layout, std::uint64_t size);

/// The path may be a pipe. Its bytes must be exactly those of the layout.
Contents read_raw(const std::filesystem::path& path, const ReadOptions& options);

}  // namespace weft::formats
