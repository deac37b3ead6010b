// An array as a line plot in SVG. formats.hpp has the function for a whole Plot.
#pragma once

#include "formats/formats.hpp"

namespace weft::formats {

/// Refuses all but a real array with one or two axes.
void check_svg(const std::filesystem::path& path, DType type, int rank);

/// Plots a vector against its index. A table's columns become lines, but a monotonic first column becomes x.
void write_svg(AtomicFile& file, const Buffer& array, const Annotations& annotations);

}  // namespace weft::formats
