#include <cmath>

#include "base/edge.hpp"

#include "programs/entries.hpp"

namespace weft::programs {
namespace {

constexpr double max_radius = 1 << 16;
constexpr int max_channels = 4;

// A long third axis may belong to a stack or a volume and not be channels, so the user must then set `axes`.
Array with_few_channels(const Array& image) {
  if (image.rank() < 3) return image;
  if (image.rank() > 3) refuse("blur: the image has {} axes, so set 'axes' to those to blur along", image.rank());
  constexpr std::string_view message =
      "blur: a third axis of {} may not be channels; set axes=0,1 if it is, axes=1,2 for each slice of a stack, or "
      "axes=0,1,2 for a volume";
  const Extent channels = image.extent(2);
  if (channels.known() > max_channels) refuse(message, *channels.known());
  return channels.known() ? image : require(image, Array(channels) <= max_channels, std::string(message), {channels});
}

// A setting that has one value, or one for each axis.
double value_along(const Settings& settings, const std::string& name, std::size_t k, std::size_t axes) {
  const std::vector<double>& values = settings.numbers(name);
  if (values.size() != 1 && values.size() != axes)
    refuse("blur: {} has {} values for {} axes; give one, or one for each of 'axes'", name, values.size(), axes);
  return values[values.size() == 1 ? 0 : k];
}

Outputs build_blur(Inputs inputs, const Context& context) {
  const Settings& settings = context.settings;
  const std::size_t sigmas = settings.numbers("sigma").size();
  std::vector<int> axes = sigmas == 3 ? std::vector{0, 1, 2} : std::vector{0, 1};
  if (settings.has("axes")) axes.assign(settings.numbers("axes").begin(), settings.numbers("axes").end());
  const bool are_axes_clear = settings.has("axes") || (sigmas == 3 && Array(inputs[0]).rank() <= 3);
  const Array image = are_axes_clear ? Array(inputs[0]) : with_few_channels(inputs[0]);
  const Edge edge = parse_edge(settings.word("edge")).value_or(Edge::clamp);

  const auto radius_along = [&](std::size_t k) {
    const double sigma = value_along(settings, "sigma", k, axes.size());
    const double radius =
        settings.has("radius") ? value_along(settings, "radius", k, axes.size()) : std::floor(4 * sigma + 0.5);
    if (radius > max_radius)
      refuse("sigma={} asks for a radius over the limit of {}; set a smaller radius", sigma, max_radius);
    return static_cast<std::int64_t>(radius);
  };
  if (sigmas == 1 && (!settings.has("radius") || settings.numbers("radius").size() == 1))
    return {{library::blur(image, context.real("sigma"), radius_along(0), edge, axes), filtered(inputs[0])}};
  std::vector<library::BlurAxis> each;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const double sigma = value_along(settings, "sigma", k, axes.size());
    each.push_back({axes[k], context.parameter(fmt::format("sigma {}", k), sigma), radius_along(k)});
  }
  return {{library::blur(image, each, edge), filtered(inputs[0])}};
}

}  // namespace

Entry blur_entry() {
  return {"blur",
          "Gaussian blur of an image",
          {{"image",
            "[H, W], [H, W, C], a volume, or a hyperstack of up to 5 axes",
            {{"H", "W"},
             {"H", "W", Axis("C", true)},
             {"Z", "H", "W", Axis("C", true)},
             {"T", "Z", "H", "W", Axis("C", true)}}}},
          {{"blurred", "of the image's shape and type"}},
          {{"sigma", Numbers{.least = 0, .excludes_least = true, .may_be_each = true}, "2",
            "the Gaussian's standard deviation, in pixels"},
           {"radius", Numbers{.whole = true, .least = 0, .most = max_radius, .may_be_each = true}, "",
            "how far the weights reach; by default 4 sigma, rounded"},
           {"edge", Choice{{edge_names.begin(), edge_names.end()}}, "clamp", "what lies beyond the image"},
           {"axes", Numbers{.count = 0, .whole = true, .least = 0, .most = 4}, "",
            "those to blur along; by default 0,1, and needed where a third is longer than 4 or there are more"}},
          build_blur};
}

}  // namespace weft::programs
