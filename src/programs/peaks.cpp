#include "programs/precision.hpp"
#include "weft/weft.hpp"

namespace weft::library {

Array peaks(const Operand& signal, const Array& denoised, const Extent& radius, const Array& snr) {
  if (signal.rank() != 1 || denoised.rank() != 1) throw InputError("peaks: the signal must have one axis");
  const Array d = cast(denoised, working_type(denoised));
  const Array c = d - sliding_max(sliding_min(d, radius), radius);
  const Array noise = sliding_mean(abs(cast(signal, d.dtype()) - d), radius);
  const Array limit = cast(snr, d.dtype()) * noise;
  const Array is_top =
      shift(c, 1, 0, Edge::clamp) < c && c >= shift(c, -1, 0, Edge::clamp) && iota(c.size()) + 1 < c.size();
  const Array found = nonzero(is_top && c > limit);
  return stack({cast(found, DType::float64), c[found], c[found] / noise[found]}, 1);
}

}  // namespace weft::library
