#include "programs/noise.hpp"

#include <cmath>
#include <limits>

#include "weft/weft.hpp"

namespace weft::library {
namespace {

constexpr std::int64_t block_points = 16;
constexpr std::int64_t blocks_per_value = 16;
constexpr std::int64_t points_per_value = block_points * blocks_per_value;
constexpr std::int64_t near_blocks = 33;
constexpr std::int64_t far_blocks = 65;
constexpr std::int64_t probes = 128;
constexpr std::int64_t spread_lag = 48;

Array point_at(const Array& x, const Array& points) { return take(x, points, 0, Edge::zero); }
Array within(const Array& value, const Array& last) { return maximum(minimum(value, last), 0); }

// The deviation of white noise that would give the third differences of sums of `width` points, which begin at a row of
// four points. They ignore a parabola, and so a broad peak. The median of many such means of four is that deviation.
Array roughness(const Array& x, const Array& first, std::int64_t width, Edge edge) {
  std::vector<double> weights;
  for (const double weight : {1, -3, 3, -1}) weights.insert(weights.end(), width, weight);
  const Array differences =
      sum(take(x, expand_dims(first, 2) + iota(4 * width), 0, edge) * cast(array(weights), x.dtype()), 2);
  return mean(abs(differences), 1) * (1.316 / std::sqrt(20.0 * static_cast<double>(width)));
}

// The median of the `count` values around each of `centres`, or of all if there are fewer.
Array medians_around(const Array& values, const Array& centres, std::int64_t count) {
  const Array used = minimum(Array(values.size()), count);
  const Array first = within(centres - count / 2, Array(values.size()) - used);
  return median(point_at(values, expand_dims(first, 1) + floor_divide(iota(count) * used, count)), 1);
}

// How far points lie from the line through two far neighbours. The lesser of two leaves peaks out better.
Array spread_of(const Array& x, const Array& starts) {
  const auto off_line = [&](const Array& points) {
    const Array at = spread_lag + within(points - spread_lag, Array(x.size() - 2 * spread_lag - 1));
    return abs(point_at(x, at) - (point_at(x, at - spread_lag) + point_at(x, at + spread_lag)) / 2);
  };
  return minimum(off_line(starts), off_line(starts + 2 * block_points)) / 0.46;
}

std::vector<Array> measured(const Array& x, const Array& centres, const Array& highest) {
  const Array starts = block_points * iota(maximum(x.size() / block_points, 1));
  const Array spots = floor_divide(iota(probes) * Array(x.size()), probes);
  const auto overall = [&](std::int64_t width) {
    const Array first = within(expand_dims(spots, 1) + width * iota(4), Array(x.size() - 4 * width));
    return median(roughness(x, first, width, Edge::zero));
  };
  const std::array by_scale{overall(1), overall(2), overall(4), overall(8)};
  const Array fine =
      medians_around(roughness(x, expand_dims(starts, 1) + 4 * iota(4), 2, Edge::mirror), centres, near_blocks);
  const Array spread = medians_around(spread_of(x, starts), centres, far_blocks);

  const Array is_smoothed = by_scale[2] > 5 * by_scale[0] && Array(x.size()) >= 2 * points_per_value;
  const Array level = medians_around(point_at(x, starts), centres, near_blocks);
  // Denoising leaves a slow wander, which is the smaller a part of the noise the smoother it is. A signal that never
  // had noise is smoother still, and there the limit keeps the tallest peaks from passing for a wander.
  const Array smoothness = median(spread) / by_scale[3];
  const Array is_denoised = is_smoothed && smoothness > 4;
  // White noise is 8 to 12 times its wander, and correlated noise 4 times, and nothing that is left tells them apart.
  const Array removed = where(is_denoised, maximum(minimum(1.3 * sqrt(smoothness), 6), 4), 1) * spread;
  const Array limit = maximum(minimum((highest - abs(level)) / 25, 3500 * by_scale[2]), 600 * by_scale[2]);
  const Array of_smoothed = maximum(fine, minimum(removed, limit));
  const Array finest_share = where(by_scale[0] < by_scale[1], by_scale[0] / by_scale[1], 1);
  const Array deviation =
      maximum(where(is_smoothed, of_smoothed, fine * sqrt((1 + square(finest_share)) / 2)), by_scale[1] / 10);
  return {deviation, maximum(where(is_smoothed && !is_denoised, 2 * deviation, deviation), fine),
          where(2 * level > deviation, level, std::numeric_limits<double>::infinity())};
}

// The points beside the zeros show where the instrument has cut. With few of them, no noise is left to tell of.
std::vector<Array> from_cut_off(const Array& x, const Array& centres) {
  const Array edges = nonzero(x != 0 && (shift(x, 1, 0, Edge::clamp) == 0 || shift(x, -1, 0, Edge::clamp) == 0));
  const Array before = while_loop(
      {zeros(centres.shape(), DType::int64), Array(edges.size())},
      [](const std::vector<Array>& bounds, const Array&) { return bounds[0] < bounds[1]; },
      [&](const std::vector<Array>& bounds, const Array&) {
        const Array middle = (bounds[0] + bounds[1]) >> 1;
        const Array is_before = point_at(edges, middle) < centres * block_points;
        return std::vector{where(is_before, middle + 1, bounds[0]), where(is_before, bounds[1], middle)};
      })[0];
  const Array level =
      where(Array(edges.size()) >= near_blocks, medians_around(abs(point_at(x, edges)), before, near_blocks), 0);
  // Single ions have one height. The edges of a Fourier transform's peaks have any.
  const Array are_counts =
      4 * sum(abs(point_at(x, edges)) == point_at(level, floor_divide(edges, points_per_value))) > Array(edges.size());
  return {level, level, where(are_counts, level, std::numeric_limits<double>::infinity())};
}

}  // namespace

Array is_zero_suppressed(const Array& signal) { return 3 * sum(signal == 0) >= signal.size(); }

Noise measure_noise(const Array& signal) {
  const Array centres = blocks_per_value * iota(signal.size() / points_per_value + 2);
  const Array highest = max(abs(point_at(signal, iota(maximum(signal.size(), 1)))));
  const std::vector<Array> parts = branch_many(
      is_zero_suppressed(signal), [&] { return from_cut_off(signal, centres); },
      [&] { return measured(signal, centres, highest); });
  // Nothing is less noisy than its rounding.
  const Array rounding = require(highest, isfinite(highest), "the signal holds NaN or infinite values") *
                         (signal.dtype() == DType::float32 ? 0x1p-22 : 0x1p-44);
  return {maximum(parts[0], rounding), maximum(parts[1], rounding), parts[2]};
}

Array noise_at(const Array& measured, const Array& points) {
  const Array before = floor_divide(points, points_per_value);
  const Array share = cast(points - before * points_per_value, measured.dtype()) / points_per_value;
  const Array low = take(measured, before, 0, Edge::clamp);
  const Array high = take(measured, before + 1, 0, Edge::clamp);
  return where(isfinite(low + high), low + share * (high - low), maximum(low, high));
}

}  // namespace weft::library
