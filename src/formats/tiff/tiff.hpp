// TIFF images and stacks, through libtiff.
#pragma once

#include "formats/in_parts.hpp"

namespace weft::formats {

/// A page is [H, W], [H, W, C], or [C, H, W] where it has a plane for each channel. Several pages add a first axis, or
/// the axes that the first page's description states.
OpenArray open_tiff(const std::filesystem::path& path, const ReadOptions& options);

void check_tiff(const std::filesystem::path& path, DType type, int rank);
/// Writes uncompressed strips, as BigTIFF unless the forecast shows that 32-bit offsets will do.
std::unique_ptr<RowWriter> create_tiff(AtomicFile& file, Forecast forecast);

}  // namespace weft::formats
