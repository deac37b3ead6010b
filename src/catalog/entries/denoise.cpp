#include "catalog/entries/entries.hpp"
#include "weft/weft.hpp"

namespace weft::catalog {
namespace {

Instance instantiate(std::span<const Given> inputs, const Settings& settings) {
  if (inputs[0].extents.size() != 1) refuse_shape(inputs[0], "signal", "[n]");
  Parameters set;
  const Array signal = input("signal", inputs[0].type, {"n"});
  const Array denoised = library::denoise(signal, {.wavelet = settings.word("wavelet"),
                                                   .levels = static_cast<int>(settings.number("levels")),
                                                   .threshold = set("threshold", settings.number("threshold")),
                                                   .soft = settings.word("mode") == "soft"});
  const bool nonnegative = settings.has("nonnegative") ? settings.flag("nonnegative") : inputs[0].is_spectrum;
  return {Program({signal}, {{"denoised", nonnegative ? maximum(denoised, 0) : denoised}}), set.values};
}

}  // namespace

Entry denoise_entry() {
  const Choice wavelets{{"haar", "db1", "db2", "db3", "db4", "db5", "db6", "db7", "db8", "db9", "db10"}};
  return {"denoise",
          "Wavelet denoising of a spectrum or other signal",
          {{"signal", "[n], or each profile spectrum of an mzML file", {DType::float32, {1024}}}},
          {{"denoised", "[n]"}},
          {{"wavelet", wavelets, "db4", "the Daubechies filter"},
           {"levels", Numbers{.whole = true, .least = 1, .most = 30}, "6", "the number of scales"},
           {"threshold", Numbers{.least = 0}, "3.6", "where details are cut, in standard deviations of the noise"},
           {"mode", Choice{{"hard", "soft"}}, "hard", "soft also shrinks the details that it keeps"},
           {"nonnegative", Flag{}, "", "raise negative results to 0; by default true for mzML and false otherwise"}},
          true,
          instantiate};
}

}  // namespace weft::catalog
