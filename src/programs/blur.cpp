#include <map>
#include <string>

#include "programs/precision.hpp"
#include "weft/weft.hpp"

namespace weft::library {
namespace {

Array gaussian(const Array& sigma, std::int64_t radius, DType real) {
  const Array width = require(cast(sigma, DType::float64), sigma > 0, "blur: sigma must be above 0");
  const Array bell = exp(-0.5 * square((iota(2 * Extent(radius) + 1) - radius) / width));
  return cast(bell / sum(bell), real);
}

Array separable(const Operand& image, const std::vector<std::pair<int, Array>>& filters, Edge edge) {
  if (image.rank() < 2) throw InputError("blur: the image must have at least two axes");
  std::map<int, Array> by_axis;
  for (const auto& [axis, weights] : filters) {
    if (axis < -image.rank() || axis >= image.rank())
      throw InputError("blur: an image of " + std::to_string(image.rank()) + " axes has no axis " +
                       std::to_string(axis));
    by_axis.emplace(axis < 0 ? axis + image.rank() : axis, weights);
  }
  if (by_axis.size() != filters.size()) throw InputError("blur: an axis is named twice");
  // Wider integers would give float64.
  Array blurred = size_of(image.dtype()) <= 2 ? Array(image) : cast(image, working_type(image));
  for (const auto& [axis, weights] : by_axis) blurred = correlate(blurred, weights, {.axis = axis, .edge = edge});
  return is_float(image.dtype()) ? blurred : cast(round(blurred), image.dtype());
}

}  // namespace

Array blur(const Operand& image, const Array& sigma, std::int64_t radius, Edge edge, const std::vector<int>& axes) {
  const Array weights = gaussian(sigma, radius, working_type(image));
  std::vector<std::pair<int, Array>> filters;
  for (const int axis : axes) filters.emplace_back(axis, weights);
  return separable(image, filters, edge);
}

Array blur(const Operand& image, const std::vector<BlurAxis>& axes, Edge edge) {
  std::vector<std::pair<int, Array>> filters;
  for (const auto& [axis, sigma, radius] : axes)
    filters.emplace_back(axis, gaussian(sigma, radius, working_type(image)));
  return separable(image, filters, edge);
}

}  // namespace weft::library
