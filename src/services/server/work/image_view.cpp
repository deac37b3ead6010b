#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "formats/base64.hpp"
#include "services/server/work/views.hpp"

namespace weft::server {
namespace {

constexpr std::size_t range_samples = 1 << 15;
constexpr double outlying_share = 0.02;  // At each end.
constexpr double outlier_factor = 4;     // How much wider outliers must make the range, to be left out of it.

struct Plane {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t channels = 1;
  std::vector<double> values;
};

// Leading axes count as one. By default the cut is across the shortest axis, at its middle.
Plane slice_of(const std::vector<double>& all, const Extents& extents, const Json& order, Json& view) {
  const std::array volume{std::accumulate(extents.begin(), extents.end() - 2, std::int64_t{1}, std::multiplies()),
                          extents.end()[-2], extents.back()};
  const std::array<std::int64_t, 3> strides{volume[1] * volume[2], volume[2], 1};
  const auto axis =
      std::clamp<std::int64_t>(order.value("axis", std::ranges::min_element(volume) - volume.begin()), 0, 2);
  const auto slice = std::clamp<std::int64_t>(order.value("slice", volume[axis] / 2), 0, volume[axis] - 1);
  const auto [down, across] = std::pair(axis == 0 ? 1 : 0, axis == 2 ? 1 : 2);
  Plane plane{volume[down], volume[across]};
  for (std::int64_t row = 0; row < plane.rows; ++row) {
    for (std::int64_t column = 0; column < plane.columns; ++column)
      plane.values.push_back(all[slice * strides[axis] + row * strides[down] + column * strides[across]]);
  }
  view.update({{"volume", volume}, {"axis", axis}, {"slice", slice}});
  return plane;
}

struct Range {
  double least = 0;
  double most = 0;
  double median = 0;
  bool is_clipped = false;
};

// A few huge values, as beside a map's atoms, would leave all others one colour.
Range range_of(const std::vector<double>& values, bool may_clip) {
  std::vector<double> sample;
  Range range{HUGE_VAL, -HUGE_VAL};
  const std::size_t step = values.size() / range_samples | 1;
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (!std::isfinite(values[k])) continue;
    std::tie(range.least, range.most) = std::pair(std::min(range.least, values[k]), std::max(range.most, values[k]));
    if (k % step == 0 || sample.empty()) sample.push_back(values[k]);
  }
  if (sample.empty()) return {};
  const auto quantile = [&](double share) {
    const auto place = sample.begin() + std::llround(share * static_cast<double>(sample.size() - 1));
    std::ranges::nth_element(sample, place);
    return *place;
  };
  range.median = quantile(0.5);
  const Range inner{quantile(outlying_share), quantile(1 - outlying_share), range.median, true};
  const bool has_outliers =
      inner.most > inner.least && outlier_factor * (inner.most - inner.least) < range.most - range.least;
  return may_clip && has_outliers ? inner : range;
}

// Each block of `step` squared becomes its first pixel or, if `usual` is a number, the one furthest from that, so that
// no spot is lost.
Plane thinned(const Plane& plane, const std::array<std::int64_t, 4>& box, std::int64_t step, double usual) {
  const auto [left, top, width, height] = box;
  Plane small{(height + step - 1) / step, (width + step - 1) / step, plane.channels};
  small.values.resize(small.rows * small.columns * small.channels);
  const std::int64_t stride = std::isnan(usual) ? step : 1;
  for (std::int64_t row = 0; row < height; row += stride) {
    for (std::int64_t column = 0; column < width; column += stride) {
      const double* const from = &plane.values[((top + row) * plane.columns + left + column) * plane.channels];
      double* const to = &small.values[(row / step * small.columns + column / step) * plane.channels];
      if ((row % step == 0 && column % step == 0) || std::abs(*from - usual) > std::abs(*to - usual))
        std::copy_n(from, plane.channels, to);
    }
  }
  return small;
}

std::array<std::int64_t, 4> box_in(const Json& order, const Plane& plane) {
  auto [left, top, width, height] = order.value("box", std::array<std::int64_t, 4>{0, 0, plane.columns, plane.rows});
  width = std::clamp<std::int64_t>(width, 1, plane.columns);
  height = std::clamp<std::int64_t>(height, 1, plane.rows);
  return {std::clamp<std::int64_t>(left, 0, plane.columns - width),
          std::clamp<std::int64_t>(top, 0, plane.rows - height), width, height};
}

std::string colours_for(const Buffer& array, const Extents& extents, Subject subject, const Json& order) {
  const std::vector<std::string> all{"auto", "rgb", "grey", "heat"};
  std::string wanted = order.value("colours", "auto");
  if (std::ranges::count(all, wanted) == 0) refuse("{}", unknown_name("colours", wanted, all));
  const bool has_channels = extents.size() == 3 && (extents[2] == 3 || extents[2] == 4);
  if (wanted == "rgb" && !has_channels)
    refuse("an array of the shape {} has no red, green and blue", format_extents(extents));
  if (wanted != "auto") return wanted;
  const bool is_photograph =
      subject == Subject::photograph || (subject == Subject::numbers && array.dtype() == DType::uint8);
  return !is_photograph ? "heat" : has_channels ? "rgb" : "grey";
}

}  // namespace

Json image_view(const Buffer& array, Subject subject, const Json& order, std::int64_t size) {
  Extents extents = array.extents();
  std::erase(extents, 1);
  if (extents.size() < 2 || array.size() == 0)
    refuse("an array of the shape {} is not an image", format_extents(array.extents()));
  std::string colours = colours_for(array, extents, subject, order);
  Json view{{"view", "image"}};
  const Plane plane = colours == "rgb" || extents.size() == 2
                          ? Plane{extents[0], extents[1], colours == "rgb" ? extents[2] : 1, as_numbers(array)}
                          : slice_of(as_numbers(array), extents, order, view);
  const bool is_bytes = colours != "heat" && array.dtype() == DType::uint8;
  Range range = is_bytes ? Range{0, 255} : range_of(plane.values, colours == "heat");
  const double usual = colours == "heat" ? range.median : NAN;
  if (colours == "heat" && subject == Subject::field && range.least < 0 && range.most > 0) {
    range.most = std::max(range.most, -range.least);
    range.least = -range.most;
    colours = "signed";
  }
  const std::array<std::int64_t, 4> box = box_in(order, plane);
  const std::int64_t step = (std::max(box[2], box[3]) + size - 1) / size;
  const Plane small = thinned(plane, box, step, usual);
  std::vector<unsigned char> pixels;
  for (const double value : small.values) {
    const double level = std::round(255 * (value - range.least) / (range.most - range.least));
    pixels.push_back(static_cast<unsigned char>(level > 0 ? std::min(level, 255.0) : 0));
  }
  view.update({{"width", small.columns},
               {"height", small.rows},
               {"channels", small.channels},
               {"pixels", formats::encode_base64(pixels)},
               {"colours", colours},
               {"least", range.least},
               {"most", range.most},
               {"is_clipped", range.is_clipped},
               {"box", box},
               {"step", step}});
  if (order.value("values", false) && !is_bytes) {
    const std::vector<float> values(small.values.begin(), small.values.end());
    view["values"] =
        formats::encode_base64({reinterpret_cast<const unsigned char*>(values.data()), values.size() * sizeof(float)});
  }
  return view;
}

}  // namespace weft::server
