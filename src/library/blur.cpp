#include "library/precision.hpp"
#include "weft/weft.hpp"

namespace weft::library {

Array blur(const Array& image, const Array& sigma, std::int64_t radius, Edge edge) {
  if (image.rank() < 2) throw InputError("blur: the image must have at least two axes");
  const DType real = working_type(image);
  const Array width = require(cast(sigma, DType::float64), sigma > 0, "blur: sigma must be above 0");
  const Array bell = exp(-0.5 * square((iota(2 * Extent(radius) + 1) - radius) / width));
  const Array weights = cast(bell / sum(bell), real);
  const Array pixels = size_of(image.dtype()) <= 2 ? image : cast(image, real);  // Wider integers would promote.
  const Array blurred =
      correlate(correlate(pixels, weights, {.axis = 0, .edge = edge}), weights, {.axis = 1, .edge = edge});
  return is_float(image.dtype()) ? blurred : cast(round(blurred), image.dtype());
}

}  // namespace weft::library
