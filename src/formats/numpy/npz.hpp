// NumPy's zip archive of npy files, as the holder of one array. formats.hpp has the functions for several.
#pragma once

#include "formats/formats.hpp"

namespace weft::formats {

/// Refuses an archive with more arrays or none.
Contents read_npz(const std::filesystem::path& path, const ReadOptions& options);

/// Names the array "arr_0", as `numpy.savez` does.
void write_npz(AtomicFile& file, const Buffer& array, const Annotations& annotations);

}  // namespace weft::formats
