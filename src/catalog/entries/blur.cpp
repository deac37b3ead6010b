#include <cmath>

#include "base/edge.hpp"

#include "catalog/entries/entries.hpp"

namespace weft::catalog {
namespace {

constexpr double max_radius = 1 << 16;

std::vector<Array> build(Inputs inputs, const Context& context) {
  const Settings& settings = context.settings;
  const double sigma = settings.number("sigma");
  const double radius = settings.has("radius") ? settings.number("radius") : std::floor(4 * sigma + 0.5);
  if (radius > max_radius)
    refuse("sigma={} asks for a radius over the limit of {}; set a smaller radius", sigma, max_radius);
  const Edge edge = parse_edge(settings.word("edge")).value_or(Edge::clamp);
  return {library::blur(inputs[0], context.real("sigma"), static_cast<std::int64_t>(radius), edge)};
}

}  // namespace

Entry blur_entry() {
  return {"blur",
          "Gaussian blur of an image",
          Role::other,
          {{"image", "[H, W] or [H, W, C]", {{"H", "W"}, {"H", "W", Axis("C", true)}}}},
          {{"blurred", "of the image's shape and type"}},
          {{"sigma", positive, "2", "the Gaussian's standard deviation, in pixels"},
           {"radius", Numbers{.whole = true, .least = 0, .most = max_radius}, "",
            "how far the weights reach; by default 4 sigma, rounded"},
           {"edge", Choice{{edge_names.begin(), edge_names.end()}}, "clamp", "what lies beyond the image"}},
          build};
}

}  // namespace weft::catalog
