// JPEG photographs.
#pragma once

#include "formats/formats.hpp"

namespace weft::formats {

constexpr std::string_view jpeg_signature = "\xff\xd8";

/// Gives uint8 [H, W] for grey and [H, W, 3] otherwise, turned as its Exif orientation says. CMYK becomes RGB.
Contents read_jpeg(const std::filesystem::path& path, MemoryLimit memory);

/// Refuses a type and rank that no JPEG has.
void check_jpeg(const std::filesystem::path& path, DType type, int rank);

/// Writes bool or uint8 with 1 or 3 channels, or floats with two axes longer than 1 as a colour map.
void write_jpeg(AtomicFile& file, const Buffer& array, const Annotations& annotations);

}  // namespace weft::formats
