// The largest inputs that the readers take. Each is checked before the memory that it guards is allocated.
// docs/files.md lists them for users.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::formats {

constexpr std::size_t max_npy_header_bytes = std::size_t{1} << 20;
constexpr std::size_t max_npy_rank = 64;  // NumPy's own limit.

constexpr std::int64_t max_archive_arrays = 65'536;
constexpr std::uint64_t max_archive_bytes = std::uint64_t{16} << 30;  // Of the compressed arrays, once unpacked.

constexpr std::uint64_t max_table_bytes = std::uint64_t{16} << 30;
constexpr std::size_t max_table_columns = std::size_t{1} << 20;

constexpr std::uint64_t max_jpeg_pixels = std::uint64_t{1} << 29;
constexpr std::uint64_t max_jpeg_file_bytes = std::uint64_t{2} << 30;
constexpr int max_jpeg_scans = 500;  // Each passes over the whole image. Encoders write about ten.

constexpr std::int64_t max_png_side = std::int64_t{1} << 24;
constexpr std::uint64_t max_png_bytes = std::uint64_t{8} << 30;  // Decoded.

/// Of a TIFF file's strip or tile, or an HDF5 file's chunk, once decoded.
constexpr std::uint64_t max_block_bytes = std::uint64_t{2} << 30;
constexpr std::size_t max_tiff_pages = std::size_t{1} << 20;  // libtiff's own limit.
/// An array of over 1 GiB may be this many times the size of its TIFF or HDF5 file. Zstandard, which packs best, stops
/// at half of it.
constexpr std::uint64_t max_expansion = std::uint64_t{1} << 16;

constexpr std::uint64_t max_pqr_bytes = std::uint64_t{2} << 30;

constexpr std::int64_t max_spectrum_points = std::int64_t{1} << 26;
constexpr std::uint64_t max_peak_list_bytes = std::uint64_t{16} << 30;  // Of an MGF or MSP file.
constexpr std::size_t max_spectrum_fields = 10'000;
/// These two bound what is held at once: one spectrum, one chromatogram, or all that precedes the run.
constexpr std::size_t max_xml_held_bytes = std::size_t{1} << 30;
constexpr std::size_t max_xml_held_elements = 1'000'000;
/// The limit on held bytes apart from array data. Each array adds an allowance based on its declared length.
constexpr std::size_t max_xml_markup_bytes = std::size_t{32} << 20;
constexpr int max_xml_depth = 64;

/// Deflate spends at least two bits on a run of 258 bytes, so a size that needs a higher ratio is false.
constexpr std::uint64_t max_deflate_ratio = 1032;

}  // namespace weft::formats
