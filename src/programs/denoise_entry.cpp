// denoise, and peaks, which starts with it.

#include "programs/entries.hpp"

namespace weft::programs {
namespace {

Port signal_port() {
  return {.name = "signal",
          .help = "[n], a table of two columns, or each profile spectrum of an mzML file",
          .shapes = {std::vector<Axis>{"n"}},
          .use = Use::signal};
}

std::vector<Parameter> wavelet_parameters_and(const std::vector<Parameter>& more) {
  const Choice wavelets{{"haar", "db1", "db2", "db3", "db4", "db5", "db6", "db7", "db8", "db9", "db10"}};
  std::vector<Parameter> parameters{
      {"wavelet", wavelets, "db4", "the Daubechies filter"},
      {"levels", Numbers{.whole = true, .least = 1, .most = 30}, "6", "the number of scales"},
      {"threshold", Numbers{.least = 0}, "3.6", "where details are cut, in standard deviations of the noise"},
      {"mode", Choice{{"hard", "soft"}}, "hard", "soft also shrinks the details that it keeps"}};
  parameters.insert(parameters.end(), more.begin(), more.end());
  return parameters;
}

Array denoised(const Array& signal, const Context& context) {
  return library::denoise(signal, {.wavelet = context.settings.word("wavelet"),
                                   .levels = static_cast<int>(context.settings.number("levels")),
                                   .threshold = context.real("threshold"),
                                   .soft = context.settings.word("mode") == "soft"});
}

Outputs denoise(Inputs inputs, const Context& context) {
  const bool nonnegative =
      context.settings.has("nonnegative") ? context.settings.flag("nonnegative") : context.is_spectrum;
  const Array result = denoised(inputs[0], context);
  return {{nonnegative ? maximum(result, 0) : result, filtered(inputs[0])}};
}

Outputs peaks(Inputs inputs, const Context& context) {
  const Array smooth = denoised(inputs[0], context);
  return {{library::peaks(inputs[0], smooth, Extent(context.whole("radius")), context.real("snr")),
           {.sources = filtered(inputs[0]).sources, .listing = Listing<Array>{smooth, "peaks", {"intensity", "snr"}}}}};
}

}  // namespace

Entry denoise_entry() {
  return {"denoise",
          "Wavelet denoising of a spectrum or other signal",
          {signal_port()},
          {{"denoised", "[n]"}},
          wavelet_parameters_and({{"nonnegative", Flag{}, "",
                                   "raise negative results to 0; by default true for mzML and false otherwise"}}),
          denoise};
}

Entry peaks_entry() {
  return {
      "peaks",
      "The peaks of a spectrum that stand out of its noise",
      {signal_port()},
      {{"peaks", "[M, 3]: index, intensity and snr; as a table: spectrum, mz, intensity and snr"}},
      wavelet_parameters_and({{"radius", Numbers{.whole = true, .least = 0, .most = 1 << 24}, "250",
                               "of the windows for the baseline and the noise, in points"},
                              {"snr", Numbers{.least = 0}, "5", "the least ratio of a peak's height to the noise"}}),
      peaks};
}

}  // namespace weft::programs
