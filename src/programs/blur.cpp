#include <set>

#include "programs/precision.hpp"
#include "weft/weft.hpp"

namespace weft::library {

Array blur(const Operand& image, const Array& sigma, std::int64_t radius, Edge edge, const std::vector<int>& axes) {
  if (image.rank() < 2) throw InputError("blur: the image must have at least two axes");
  std::set<int> distinct;
  for (const int axis : axes) distinct.insert(axis < 0 ? axis + image.rank() : axis);
  if (distinct.size() != axes.size()) throw InputError("blur: an axis is named twice");
  const DType real = working_type(image);
  const Array width = require(cast(sigma, DType::float64), sigma > 0, "blur: sigma must be above 0");
  const Array bell = exp(-0.5 * square((iota(2 * Extent(radius) + 1) - radius) / width));
  const Array weights = cast(bell / sum(bell), real);
  Array blurred = size_of(image.dtype()) <= 2 ? Array(image) : cast(image, real);  // Wider integers would give float64.
  for (const int axis : distinct) blurred = correlate(blurred, weights, {.axis = axis, .edge = edge});
  return is_float(image.dtype()) ? blurred : cast(round(blurred), image.dtype());
}

}  // namespace weft::library
