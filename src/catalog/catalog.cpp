#include "catalog/catalog.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "weft/weft.hpp"

namespace weft::catalog {
namespace {

constexpr Numbers positive{.least = 0, .excludes_least = true};
constexpr double max_radius = 1 << 16;
constexpr double max_grid_extent = 1 << 30;
constexpr double grid_margin = 5;           // In angstroms.
constexpr double kt_per_e_factor = 560.46;  // One e/Å in kT/e, at 298.15 K.

// An axis this short, such as an image's channels or a slice's thickness, is compiled in.
constexpr std::int64_t max_fixed_extent = 8;

[[noreturn]] void refuse_shape(const Given& given, std::string_view port, std::string_view wanted) {
  refuse("{} has the shape {}, but '{}' takes {}", given.source, format_extents(given.extents), port, wanted);
}

Instance blur(std::span<const Given> inputs, const Settings& settings) {
  const Extents& extents = inputs[0].extents;
  if (extents.size() != 2 && extents.size() != 3) refuse_shape(inputs[0], "image", "[H, W] or [H, W, C]");
  Shape shape{"height", "width"};
  if (extents.size() == 3) shape.push_back(extents[2] <= max_fixed_extent ? Extent(extents[2]) : Extent("channels"));

  const double sigma = settings.number("sigma");
  const double radius = settings.has("radius") ? settings.number("radius") : std::floor(4 * sigma + 0.5);
  if (radius > max_radius)
    refuse("sigma={} asks for a radius over the limit of {}; set a smaller radius", sigma, max_radius);
  const std::map<std::string, Edge> edges{
      {"clamp", Edge::clamp}, {"wrap", Edge::wrap}, {"mirror", Edge::mirror}, {"zero", Edge::zero}};

  const Array image = input("image", inputs[0].type, shape);
  const Array blurred =
      library::blur(image, parameter("sigma", 2.0), static_cast<std::int64_t>(radius), edges.at(settings.word("edge")));
  return {Program({image}, {{"blurred", blurred}}), {{"sigma", sigma}}};
}

// Declares run-time parameters and remembers their values for this run.
struct Parameters {
  std::vector<Argument> values;

  template <Element T>
  Array operator()(const std::string& name, T value) {
    values.emplace_back(name, value);
    return parameter(name, value);
  }
};

Instance charge_map(std::span<const Given> inputs, const Settings& settings) {
  if (inputs[0].extents.size() != 2 || inputs[0].extents[1] != 4)
    refuse_shape(inputs[0], "atoms", "[N, 4]: x, y, z and charge");
  Parameters set;
  const Array atoms = input("atoms", inputs[0].type, {"count", 4});
  const Array spacing = set("spacing", settings.number("spacing"));

  Array places = cast(slice(atoms, 1, 0, 3), DType::float64);
  places = require(places, Array(atoms.extent(0)) > 0 && all(isfinite(places)),
                   "the atoms have no box, since there are none or one is not at a finite place; set origin and shape");
  std::vector<Array> corner;
  Shape shape;
  for (const int axis : {0, 1, 2}) {
    const std::string letter(1, "xyz"[axis]);
    corner.push_back(settings.has("origin") ? set("origin " + letter, settings.numbers("origin")[axis])
                                            : min(take(places, axis, 1)) - grid_margin);
    if (settings.has("shape")) {
      const auto extent = static_cast<std::int64_t>(settings.numbers("shape")[axis]);
      shape.push_back(extent <= max_fixed_extent ? Extent(extent) : Extent(set("n" + letter, extent)));
    } else {
      const Array steps = ceil((max(take(places, axis, 1)) + grid_margin - corner.back()) / spacing);
      shape.emplace_back(cast(maximum(steps, 0) + 1, DType::int64));
    }
  }
  const Array origin = stack(corner);
  const Array potential = library::charge_map(atoms, origin, shape, spacing);
  const Array scale =
      set("scale", (settings.word("units") == "kT/e" ? kt_per_e_factor : 1) / settings.number("dielectric"));
  return {Program({atoms}, {{"potential", potential * cast(scale, potential.dtype())}, {grid_origin, origin}}),
          set.values, settings.number("spacing")};
}

Instance copy(std::span<const Given> inputs, const Settings& /*settings*/) {
  Shape shape;
  while (shape.size() < inputs[0].extents.size()) shape.emplace_back(fmt::format("n{}", shape.size()));
  const Array elements = input("input", inputs[0].type, shape);
  return {Program({elements}, {{"output", elements}})};
}

Instance denoise(std::span<const Given> inputs, const Settings& settings) {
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

Instance nbody(std::span<const Given> inputs, const Settings& settings) {
  if (inputs[0].extents.size() != 2 || inputs[0].extents[1] != 7)
    refuse_shape(inputs[0], "bodies", "[N, 7]: x, y, z, vx, vy, vz and mass");
  Parameters set;
  const Array bodies = input("bodies", inputs[0].type, {"count", 7});
  const Extent steps(set("steps", static_cast<std::int64_t>(settings.number("steps"))));
  const Array moved =
      library::nbody(bodies, steps, set("dt", settings.number("dt")), set("softening", settings.number("softening")));
  return {Program({bodies}, {{"moved", moved}}), set.values};
}

Instance price(std::span<const Given> /*inputs*/, const Settings& settings) {
  Parameters set;
  const auto real = [&](const std::string& name) { return set(name, settings.number(name)); };
  const auto whole = [&](const std::string& name) {
    return set(name, static_cast<std::int64_t>(settings.number(name)));
  };
  const library::Option option{
      settings.word("style") == "asian", real("spot"), real("strike"), real("rate"), real("volatility"), real("years")};
  const Array prices = library::price(option, Extent(whole("steps")), Extent(whole("paths")), whole("seed"));
  return {Program({}, {{"price", prices}}), set.values};
}

}  // namespace

std::vector<Entry> entries() {
  const Choice wavelets{{"haar", "db1", "db2", "db3", "db4", "db5", "db6", "db7", "db8", "db9", "db10"}};
  return {
      {"blur",
       "Gaussian blur of an image",
       {{"image", "[H, W] or [H, W, C]", {DType::float32, {1024, 1024}}}},
       {{"blurred", "of the image's shape and type"}},
       {{"sigma", positive, "2", "the Gaussian's standard deviation, in pixels"},
        {"radius", Numbers{.whole = true, .least = 0, .most = max_radius}, "",
         "how far the weights reach; by default 4 sigma, rounded"},
        {"edge", Choice{{"clamp", "wrap", "mirror", "zero"}}, "clamp", "what lies beyond the image"}},
       false,
       blur},
      {"charge-map",
       "Coulomb potential of a molecule on a grid",
       {{"atoms", "[N, 4]: x, y, z and charge", {DType::float32, {1024, 4}}}},
       {{"potential", "[nx, ny, nz]"}},
       {{"spacing", positive, "0.5", "the distance between grid points, in angstroms"},
        {"origin", Numbers{.count = 3}, "", "the first grid point; by default 5 angstroms below the atoms' box"},
        {"shape", Numbers{.count = 3, .whole = true, .least = 1, .most = max_grid_extent}, "",
         "the points on each axis; by default enough to pass the box by 5 angstroms"},
        {"dielectric", positive, "1", "the relative permittivity"},
        {"units", Choice{{"e/A", "kT/e"}}, "e/A", "kT/e is at 298.15 K"}},
       false,
       charge_map},
      {"copy",
       "The same array, in another format",
       {{"input", "any array", {DType::float32, {1024}}}},
       {{"output", "the same"}},
       {},
       true,
       copy},
      {"denoise",
       "Wavelet denoising of a spectrum or other signal",
       {{"signal", "[n], or each profile spectrum of an mzML file", {DType::float32, {1024}}}},
       {{"denoised", "[n]"}},
       {{"wavelet", wavelets, "db4", "the Daubechies filter"},
        {"levels", Numbers{.whole = true, .least = 1, .most = 30}, "6", "the number of scales"},
        {"threshold", Numbers{.least = 0}, "3.6", "where details are cut, in standard deviations of the noise"},
        {"mode", Choice{{"hard", "soft"}}, "hard", "soft also shrinks the details that it keeps"},
        {"nonnegative", Flag{}, "", "raise negative results to 0; by default true for mzML and false otherwise"}},
       true,
       denoise},
      {"nbody",
       "Bodies moving under their own gravity",
       {{"bodies", "[N, 7]: x, y, z, vx, vy, vz and mass", {DType::float32, {1024, 7}}}},
       {{"moved", "[N, 7]"}},
       {{"steps", Numbers{.whole = true, .least = 0, .most = 1e15}, "1", "the number of steps"},
        {"dt", Numbers{}, "0.001", "the length of a step"},
        {"softening", Numbers{.least = 0}, "0.01", "the distance below which the pull is smoothed"}},
       false,
       nbody},
      {"price",
       "Monte Carlo prices of a call and a put",
       {},
       {{"price", "[4]: the call, the put, and their standard errors"}},
       {{"style", Choice{{"european", "asian"}}, "european",
         "asian settles on the mean price at the ends of the steps"},
        {"spot", positive, "100", "today's price"},
        {"strike", Numbers{.least = 0}, "100", "the price in the contract"},
        {"rate", Numbers{}, "0.05", "the yearly interest rate, compounded continuously"},
        {"volatility", Numbers{.least = 0}, "0.2", "the standard deviation of a year's log return"},
        {"years", Numbers{.least = 0}, "1", "the time to expiry"},
        {"steps", Numbers{.whole = true, .least = 1, .most = 1 << 20}, "64", "the steps in a path"},
        {"paths", Numbers{.whole = true, .least = 2, .most = 1e12}, "1048576", "the number of paths"},
        {"seed", Numbers{.whole = true, .least = 0, .most = 0x1p53 - 1}, "0", "which random numbers to use"}},
       false,
       price},
  };
}

Entry find_entry(const std::string& name) {
  std::vector<std::string> names;
  for (Entry& entry : entries()) {
    if (entry.name == name) return std::move(entry);
    names.push_back(entry.name);
  }
  refuse("{}", unknown_name("program", name, names));
}

}  // namespace weft::catalog
