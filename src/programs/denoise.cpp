#include <cmath>

#include "programs/daubechies.hpp"
#include "programs/noise.hpp"
#include "programs/precision.hpp"
#include "programs/wavelets.hpp"
#include "weft/weft.hpp"

namespace weft::library {

Array cut_details(const Array& signal, const DenoiseOptions& options,
                  const std::function<Array(const Array&)>& deviation) {
  if (options.levels < 1 || options.levels > 30) throw InputError("denoise: the levels must be from 1 to 30");
  const DType real = signal.dtype();
  const std::span<const double> low = daubechies_filter(options.wavelet);
  std::vector<double> high(low.rbegin(), low.rend());
  for (std::size_t k = 1; k < high.size(); k += 2) high[k] = -high[k];
  const Array h = cast(array(low), real);
  const Array g = cast(array(high), real);
  const auto taps = [](int level) {
    return Taps{.edge = Edge::wrap, .dilation = std::int64_t{1} << level, .centre = 0};
  };

  Array a = signal;
  std::vector<Array> details;
  for (int level = 0; level < options.levels; ++level) {
    details.push_back(correlate(a, g, taps(level)));
    a = correlate(a, h, taps(level));
  }

  const Array cut = cast(options.threshold, real) * deviation(details[0]);
  for (int level = options.levels - 1; level >= 0; --level) {
    const Array& d = details[level];
    const Array kept = options.soft ? copysign(maximum(abs(d) - cut, 0), d) : where(abs(d) > cut, d, 0);
    a = (convolve(a, h, taps(level)) + convolve(kept, g, taps(level))) * 0.5;
  }
  return a;
}

Array denoise(const Operand& signal, const DenoiseOptions& options) {
  if (signal.rank() != 1) throw InputError("denoise: the signal must have one axis");
  const Array x = cast(signal, working_type(signal));
  Array is_clean = is_zero_suppressed(signal);
  const Array denoised = cut_details(x, options, [&](const Array& finest) {
    Array sigma = median(where(isinf(finest), std::nan(""), abs(finest))) / 0.6745;
    sigma = require(sigma, isfinite(sigma) || Array(signal.size()) == 0,
                    "denoise: the signal holds NaN or infinite values");
    is_clean = sigma == 0 || is_clean;
    return warn(
        options.local_noise ? noise_at(measure_noise(x).of_details, iota(x.size())) : sigma, !is_clean,
        "the noise level is 0, or a third of the signal is, as in a zero-suppressed spectrum; nothing was removed");
  });
  return where(is_clean, x, denoised);
}

}  // namespace weft::library
