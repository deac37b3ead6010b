// denoise, and peaks and centroid, which start with it.

#include "programs/entries.hpp"

namespace weft::programs {
namespace {

Port signal_port() {
  return {.name = "signal",
          .help = "[n], a table of two columns, or each profile spectrum of a file of spectra",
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

library::DenoiseOptions denoising(const Context& context) {
  return {.wavelet = context.settings.word("wavelet"),
          .levels = static_cast<int>(context.settings.number("levels")),
          .threshold = context.real("threshold"),
          .soft = context.settings.word("mode") == "soft",
          .local_noise = context.settings.has("noise") && context.settings.word("noise") == "local"};
}

Outputs denoise(Inputs inputs, const Context& context) {
  const bool nonnegative =
      context.settings.has("nonnegative") ? context.settings.flag("nonnegative") : inputs[0].labels.is_spectrum;
  const Array result = library::denoise(inputs[0], denoising(context));
  return {{nonnegative ? maximum(result, 0) : result, filtered(inputs[0])}};
}

std::vector<Parameter> picking_parameters() {
  return wavelet_parameters_and(
      {{"radius", Numbers{.whole = true, .least = 0, .most = 1 << 24}, "",
        "of the baseline's window, in points; by default each peak's width tells"},
       {"snr", Numbers{.least = 0}, "5", "the least ratio of a peak's height to the noise; 0 keeps all"}});
}

library::Peaks picked(const Array& mz, const Array& signal, const Context& context) {
  const auto radius = context.settings.has("radius") ? std::optional(Extent(context.whole("radius"))) : std::nullopt;
  return library::pick_peaks(mz, signal, {context.real("snr"), radius, denoising(context)});
}

Outputs peaks(Inputs inputs, const Context& context) {
  const library::Peaks found = picked(iota(inputs[0].size(), DType::float64), inputs[0], context);
  return {{stack({cast(found.index, DType::float64), found.height, found.snr}, 1),
           {.sources = filtered(inputs[0]).sources,
            .listing = Listing<Array>{found.denoised, "peaks", {"intensity", "snr"}},
            .is_transformed = inputs[0].labels.is_transformed}}};
}

Outputs centroid(Inputs inputs, const Context& context) {
  const library::Peaks found = picked(beside(inputs[1].shape(), inputs[0]), inputs[1], context);
  return {{stack({found.mz, found.height, found.snr, found.width, found.area}, 1),
           {.sources = filtered(inputs[1]).sources,
            .listing = Listing<Array>{found.denoised, "peaks", {"intensity", "snr", "width", "area"}, true}}}};
}

}  // namespace

Entry denoise_entry() {
  return {"denoise",
          "Wavelet denoising of a spectrum or other signal",
          {signal_port()},
          {{"denoised", "[n]"}},
          wavelet_parameters_and(
              {{"nonnegative", Flag{}, "", "raise negative results to 0; by default true for a file of spectra"},
               {"noise", Choice{{"global", "local"}}, "global",
                "local measures it around each point, as shot noise needs"}}),
          denoise};
}

Entry peaks_entry() {
  return {"peaks",
          "The peaks of a spectrum that stand out of its noise",
          {signal_port()},
          {{"peaks", "[M, 3]: index, intensity and snr; as a table: spectrum, mz, intensity and snr"}},
          picking_parameters(),
          peaks};
}

Entry centroid_entry() {
  return {"centroid",
          "Profile spectra as lists of peaks, with their exact m/z, width and area",
          {{.name = "mz",
            .help = "[n]; one file of spectra, or a table of two columns, gives both inputs",
            .shapes = {std::vector<Axis>{"n"}},
            .type = DType::float64},
           {.name = "intensity", .help = "[n]", .shapes = {std::vector<Axis>{"n"}}, .use = Use::signal}},
          {{"peaks",
            "centroid spectra; or [M, 5]: mz, intensity, snr, width and area, which a table has after the spectrum"}},
          picking_parameters(),
          centroid};
}

}  // namespace weft::programs
