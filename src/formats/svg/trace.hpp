// A line through any number of points, as a path of bounded size.
#pragma once

#include <span>
#include <string>

#include "formats/svg/axis.hpp"

namespace weft::formats {

/// SVG path data for the points (x[k], y[k]), or (k, y[k]) where `x` is empty. A point that is not finite leaves a
/// gap.
///
/// Of the points in one narrow column of the page only the first, lowest, highest and last are kept, which draws the
/// same picture and so keeps every peak. Many points in no order of x are drawn as each column's range.
std::string trace_path(std::span<const double> x, std::span<const double> y, const Axis& across, const Axis& up);

}  // namespace weft::formats
