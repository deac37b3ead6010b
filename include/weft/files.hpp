// Arrays in files, in the format that the extension names. docs/files.md lists the formats. A dataset of an HDF5 file
// is named as "FILE.h5:/path/to/dataset". `weft.hpp` leaves this header out, since programs often use its names.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "weft/buffer.hpp"
#include "weft/job.hpp"

namespace weft {

/// The array in an npy, npz, CSV, PNG, JPEG, TIFF, HDF5 or PQR file. Throws InputError, which names the file and the
/// cause. Warnings, such as of a table's empty cells, go to standard error.
Buffer read(const std::filesystem::path& path);

/// The same array, for a Job to read as it needs. Only the header of a TIFF, HDF5 or plain npy file is read now; a file
/// of another format is read whole.
Source read_in_parts(const std::filesystem::path& path);

/// Writes an npy, npz, CSV, PNG, JPEG, TIFF, HDF5, OpenDX, SVG or .bin file, whole or not at all. `columns` are the
/// names in a table's header.
void write(const std::filesystem::path& path, const Buffer& array, const std::vector<std::string>& columns = {});

}  // namespace weft
