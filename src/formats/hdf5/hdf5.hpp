// Datasets of HDF5 files. libhdf5 brings some thirty other libraries, so it is in a module that loads at its first use.
#pragma once

#include "formats/in_parts.hpp"

namespace weft::formats {

/// The dataset that the path names, or else the only one in the group that it names, or in the file.
OpenArray open_hdf5(const std::filesystem::path& path, const ReadOptions& options);

/// Writes the dataset that the file's path names, or else /data. It is contiguous if it comes whole.
std::unique_ptr<RowWriter> create_hdf5(AtomicFile& file, Forecast forecast);

/// Throws InputError if this is an HDF5 file that holds more than /data, which a new file would lose.
void expect_replaceable_hdf5(const std::filesystem::path& file);

/// What the module's function `weft_hdf5` gives.
struct Hdf5Module {
  decltype(&open_hdf5) open;
  decltype(&create_hdf5) create;
  decltype(&expect_replaceable_hdf5) expect_replaceable;
};

}  // namespace weft::formats
