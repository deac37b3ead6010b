// Reading and writing arrays, in the format that a file's extension names (in any letter case).
// Every error names the file.
#pragma once

#include <array>
#include <filesystem>
#include <optional>

#include "base/atomic_file.hpp"
#include "weft/buffer.hpp"

namespace weft::formats {

/// Where the points of a volume lie in space: element (i, j, k) is at origin + spacing * (i, j, k).
struct Grid {
  std::array<double, 3> origin{};
  double spacing = 1;
};

/// What a format may store beside the elements.
struct Annotations {
  std::optional<Grid> grid;
};

/// Whether the file holds a series of spectra (see mzml.hpp) instead of one array.
bool holds_spectra(const std::filesystem::path& path);

Buffer read_array(const std::filesystem::path& path);

/// Refuses a path whose format cannot be written, or cannot hold an array of this type and rank.
/// It lets a run fail before it computes.
void check_writable(const std::filesystem::path& path, DType type, int rank);

/// Writes the array and leaves the commit to the caller.
void write_array(AtomicFile& file, const Buffer& array, const Annotations& annotations = {});

}  // namespace weft::formats
