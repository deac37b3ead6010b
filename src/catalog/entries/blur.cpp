#include <cmath>
#include <map>

#include "catalog/entries/entries.hpp"
#include "weft/weft.hpp"

namespace weft::catalog {
namespace {

constexpr double max_radius = 1 << 16;

Instance instantiate(std::span<const Given> inputs, const Settings& settings) {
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

}  // namespace

Entry blur_entry() {
  return {"blur",
          "Gaussian blur of an image",
          {{"image", "[H, W] or [H, W, C]", {DType::float32, {1024, 1024}}}},
          {{"blurred", "of the image's shape and type"}},
          {{"sigma", positive, "2", "the Gaussian's standard deviation, in pixels"},
           {"radius", Numbers{.whole = true, .least = 0, .most = max_radius}, "",
            "how far the weights reach; by default 4 sigma, rounded"},
           {"edge", Choice{{"clamp", "wrap", "mirror", "zero"}}, "clamp", "what lies beyond the image"}},
          false,
          instantiate};
}

}  // namespace weft::catalog
