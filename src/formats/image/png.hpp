// PNG images.
#pragma once

#include "formats/formats.hpp"

namespace weft::formats {

constexpr std::string_view png_signature = "\x89PNG\r\n\x1a\n";

/// Gives the stored samples, with no gamma correction, as uint8 or uint16: [H, W] for grey and [H, W, C] otherwise.
/// A palette is expanded, a tRNS chunk becomes an alpha channel, and grey of under 8 bits is scaled to 0...255.
/// The image is turned as its Exif orientation says.
Buffer read_png(const std::filesystem::path& path, MemoryLimit memory);

/// Refuses a type and rank that no picture has.
void check_png(const std::filesystem::path& path, DType type, int rank);

/// Writes bool, uint8 or uint16 with 1 to 4 channels, or floats with two axes longer than 1 as a colour map.
void write_png(AtomicFile& file, const Buffer& array, const Annotations& annotations);

}  // namespace weft::formats
