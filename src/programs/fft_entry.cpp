#include "programs/entries.hpp"

namespace weft::programs {

Entry fft_entry() {
  const auto build = [](Inputs inputs, const Context& context) {
    const Array signal =
        cast(inputs[0], part_of(inputs[0].dtype()) == DType::float64 ? DType::complex128 : DType::complex64);
    const Labels from = filtered(inputs[0]);
    return Outputs{
        {context.settings.flag("inverse") ? ifft(signal) : fft(signal),
         {.sources = from.sources, .is_spectrum = from.is_spectrum, .is_transformed = !from.is_transformed}}};
  };
  return {"fft",
          "Fourier transform along the last axis",
          {{.name = "signal", .help = "[..., n], complex or real", .type = DType::complex64, .use = Use::signal}},
          {{"spectrum", "complex, of the same shape"}},
          {{"inverse", Flag{}, "false", "take the inverse transform, which divides by n"}},
          build};
}

}  // namespace weft::programs
