// How fast the command gets through large files.
#pragma once

#include <filesystem>

namespace weft::bench {

/// Generates a 1 GB mzML file, plain and with zlib arrays, and a large CSV file, and prints a table of the command's
/// speed and peak memory on each, beside the time to read the same bytes. It needs 2 GB in `scratch`.
void print_file_speeds(const std::filesystem::path& scratch);

}  // namespace weft::bench
