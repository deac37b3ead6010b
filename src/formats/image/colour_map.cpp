#include "formats/image/colour_map.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <vector>

namespace weft::formats {
namespace {

using Colour = std::array<std::uint8_t, 3>;
using Palette = std::array<Colour, 5>;  // Evenly spaced.

constexpr Palette diverging{{{150, 15, 30}, {235, 125, 100}, {255, 255, 255}, {100, 160, 215}, {15, 55, 140}}};
constexpr Palette sequential{{{0, 0, 0}, {80, 25, 115}, {185, 55, 95}, {245, 145, 40}, {255, 250, 190}}};
constexpr Colour nan_colour{0, 200, 0};
constexpr std::size_t values_per_outlier = 200;  // One value in this many is clipped at each end of the scale.

struct Scale {
  Palette palette = sequential;
  double low = 0;
  double high = 0;
};

template <class T>
Scale choose_scale(std::span<const T> values) {
  std::vector<T> finite;
  finite.reserve(values.size());
  std::ranges::copy_if(values, std::back_inserter(finite), [](T value) { return std::isfinite(value); });
  if (finite.empty()) return {};

  const auto ranked = [&](std::size_t rank) -> double {
    std::ranges::nth_element(finite, finite.begin() + static_cast<std::ptrdiff_t>(rank));
    return finite[rank];
  };
  const auto [least, greatest] = std::ranges::minmax(finite);
  const std::size_t outliers = finite.size() / values_per_outlier;
  Scale scale{.low = ranked(outliers), .high = ranked(finite.size() - 1 - outliers)};
  // If all but the outliers are equal, clipping would leave a blank picture, so use the full range.
  if (scale.low == scale.high) scale = {.low = least, .high = greatest};
  if (least >= 0 || greatest <= 0) return scale;
  const double reach = std::max(std::abs(scale.low), std::abs(scale.high));
  return {.palette = diverging, .low = -reach, .high = reach};
}

// From 0 at the low end to 1 at the high end.
double position_on(const Scale& scale, double value) {
  if (value < scale.low) return 0;
  if (value > scale.high) return 1;
  const double half_width = scale.high / 2 - scale.low / 2;  // The full width could overflow.
  return half_width > 0 ? (value / 2 - scale.low / 2) / half_width : 0.5;
}

Colour colour_of(const Scale& scale, double value) {
  if (std::isnan(value)) return nan_colour;
  const Palette& palette = scale.palette;
  const double position = position_on(scale, value) * static_cast<double>(palette.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(position), palette.size() - 2);
  const double weight = position - static_cast<double>(below);
  Colour colour{};
  for (std::size_t channel = 0; channel < colour.size(); ++channel) {
    const double mixed = std::lerp(palette[below][channel], palette[below + 1][channel], weight);
    colour[channel] = static_cast<std::uint8_t>(std::lround(mixed));
  }
  return colour;
}

template <class T>
void paint(std::span<const T> values, std::span<std::uint8_t> samples) {
  const Scale scale = choose_scale(values);
  auto next = samples.begin();
  for (const T value : values) next = std::ranges::copy(colour_of(scale, value), next).out;
}

}  // namespace

Buffer colour_map(const Buffer& field) {
  Extents extents = field.extents();
  extents.push_back(std::tuple_size_v<Colour>);
  Buffer image(DType::uint8, extents);
  if (field.dtype() == DType::float32) {
    paint(field.values<float>(), image.mutable_values<std::uint8_t>());
  } else {
    paint(field.values<double>(), image.mutable_values<std::uint8_t>());
  }
  return image;
}

}  // namespace weft::formats
