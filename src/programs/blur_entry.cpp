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
  constexpr std::string_view message =
      "blur: a third axis of {} may not be channels; set axes=0,1 if it is, axes=1,2 for each slice of a stack, or "
      "axes=0,1,2 for a volume";
  const Extent channels = image.extent(2);
  if (channels.known() > max_channels) refuse(message, *channels.known());
  return channels.known() ? image : require(image, Array(channels) <= max_channels, std::string(message), {channels});
}

Outputs build_blur(Inputs inputs, const Context& context) {
  const Settings& settings = context.settings;
  const double sigma = settings.number("sigma");
  const double radius = settings.has("radius") ? settings.number("radius") : std::floor(4 * sigma + 0.5);
  if (radius > max_radius)
    refuse("sigma={} asks for a radius over the limit of {}; set a smaller radius", sigma, max_radius);
  const Edge edge = parse_edge(settings.word("edge")).value_or(Edge::clamp);
  const std::vector<double> axes = settings.has("axes") ? settings.numbers("axes") : std::vector<double>{0, 1};
  const Array image = settings.has("axes") ? Array(inputs[0]) : with_few_channels(inputs[0]);
  return {
      {library::blur(image, context.real("sigma"), static_cast<std::int64_t>(radius), edge, {axes.begin(), axes.end()}),
       filtered(inputs[0])}};
}

}  // namespace

Entry blur_entry() {
  return {"blur",
          "Gaussian blur of an image",
          {{"image", "[H, W], [H, W, C], or a volume", {{"H", "W"}, {"H", "W", Axis("C", true)}}}},
          {{"blurred", "of the image's shape and type"}},
          {{"sigma", positive, "2", "the Gaussian's standard deviation, in pixels"},
           {"radius", Numbers{.whole = true, .least = 0, .most = max_radius}, "",
            "how far the weights reach; by default 4 sigma, rounded"},
           {"edge", Choice{{edge_names.begin(), edge_names.end()}}, "clamp", "what lies beyond the image"},
           {"axes", Numbers{.count = 0, .whole = true, .least = 0, .most = 2}, "",
            "those to blur along; by default 0,1, and needed where a third is longer than 4"}},
          build_blur};
}

}  // namespace weft::programs
