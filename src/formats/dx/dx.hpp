// OpenDX, the text format in which molecular viewers take a scalar field on a regular grid.
#pragma once

#include "formats/formats.hpp"

namespace weft::formats {

/// Refuses all but a float array with three axes.
void check_dx(const std::filesystem::path& path, DType type, int rank);

void write_dx(AtomicFile& file, const Buffer& array, const Annotations& annotations);

}  // namespace weft::formats
