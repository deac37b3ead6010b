// The names of arrays in files. Most are a file's own; one in an HDF5 file may be FILE.h5:/path/to/dataset.
#pragma once

#include <deque>
#include <filesystem>
#include <span>
#include <string>

#include "base/atomic_file.hpp"

namespace weft::formats {

std::filesystem::path file_of(const std::filesystem::path& path);
/// From the root of its file, or empty where none is named.
std::string dataset_of(const std::filesystem::path& path);

/// One for each path. A dataset is added to what its file holds, and several may go to one file.
std::deque<AtomicFile> open_outputs(std::span<const std::filesystem::path> paths);

}  // namespace weft::formats
