// A peak is a maximum of the denoised signal from which it falls far enough on both sides. Each then measures itself:
// its scale, the baseline from windows on its flanks at that scale, its width at half height, and both once more.
#include <limits>

#include "programs/noise.hpp"
#include "programs/precision.hpp"
#include "programs/wavelets.hpp"
#include "weft/weft.hpp"

namespace weft::library {
namespace {

using State = std::vector<Array>;

constexpr std::int64_t mirrored_points = 256;  // They keep the two ends of the signal apart in a periodic transform.
constexpr std::int64_t flank_windows = 6;
constexpr double widths_in_area = 1.3;  // To each side. A Gaussian has 99.8% of its area there.
constexpr double max_width_by_three_points = 8;

// Reading past an end repeats it. An empty vector has no peaks, and so is not read.
Array near(const Array& x, const Array& points) {
  return take(x, maximum(minimum(points, Array(x.size() - 1)), 0), 0, Edge::zero);
}

State repeat(const State& initial, const std::function<Array(const State&)>& condition,
             const std::function<State(const State&)>& step) {
  return while_loop(
      initial, [&](const State& state, const Array&) { return condition(state); },
      [&](const State& state, const Array&) { return step(state); });
}

// How far the signal must fall from a maximum. Shot noise is greater on a peak than beside it.
Array least_dip(const Noise& noise, const Array& points, const Array& heights, const Array& snr) {
  const Array deviation = noise_at(noise.deviation, points);
  const Array background = noise_at(noise.background, points);
  const Array above = maximum(heights - background, 0);
  const Array ratio = minimum(snr, 5);
  return maximum(ratio * deviation / 2,
                 where(above > 0, minimum(ratio * deviation * sqrt(above / background), above / 2), 0));
}

struct Maxima {
  Array tops;
  Array left_valleys;  // The nearest that are low enough.
  Array right_valleys;
};

// The maxima from which it falls by their least dip on both sides before it rises above them. Each walks along the list
// of all turning points. Of equal ones the first wins.
Maxima prominent_maxima(const Array& signal, const Array& d, const Noise& noise, const Array& snr) {
  const Array before = shift(d, 1, 0, Edge::clamp);
  const Array after = shift(d, -1, 0, Edge::clamp);
  const Array point = iota(d.size());
  const Array turns =
      nonzero((d > before && d >= after) || (d < before && d <= after) || point == 0 || point + 1 == Array(d.size()));
  const Array levels = near(d, turns);
  const Array dip = least_dip(noise, turns, levels, snr);
  const Array own = iota(turns.size());
  // A side is 0 while it is open, its number of steps once it has fallen, and -1 once it has risen or ended.
  const State ended = repeat(
      {1 + 0 * own, 0 * own, 0 * own}, [](const State& walk) { return minimum(walk[1], walk[2]) == 0; },
      [&](const State& walk) {
        const auto verdict = [&](const Array& known, const Array& is_beaten, const Array& level) {
          return where(known != 0, known, where(is_beaten, -1, where(levels - level > dip, walk[0], 0)));
        };
        const Array left = near(levels, own - walk[0]);
        const Array right = near(levels, own + walk[0]);
        return State{walk[0] + 1, verdict(walk[1], own < walk[0] || left >= levels, left),
                     verdict(walk[2], own + walk[0] >= Array(turns.size()) || right > levels, right)};
      });
  const Array kept = nonzero(minimum(ended[1], ended[2]) > 0 && near(signal, turns) != 0);
  return {near(turns, kept), near(turns, kept - near(ended[1], kept)), near(turns, kept + near(ended[2], kept))};
}

class PeakMeter {
 public:
  PeakMeter(const Array& signal, const Array& denoised, const Noise& noise, const Array& snr)
      : x_(signal),
        d_(denoised),
        noise_(noise),
        maxima_(prominent_maxima(signal, denoised, noise, snr)),
        tops_(maxima_.tops),
        level_(near(d_, tops_)),
        dip_(least_dip(noise, tops_, level_, snr)) {}

  Peaks measure(const Array& mz, const Array& snr, const std::optional<Extent>& radius) const {
    const auto baseline_at = [&, sums = cumulative_sum(cast(x_, DType::float64))](const Array& width) {
      if (radius) return near(sliding_max(sliding_min(d_, *radius), *radius), tops_);
      return where(is_zero_suppressed(x_), 0, baseline(sums, width));
    };
    const Array guess = scale();
    const Array first_width = half_height(baseline_at(guess), guess).width();
    const Array base = baseline_at(first_width);
    const HalfHeight half = half_height(base, first_width);
    const Array height = level_ - base;
    const Array ratio = height / noise_at(noise_.deviation, tops_);
    const auto mz_at = [&](const Array& distance) {
      const Array whole = floor(distance);
      const Array low = near(mz, tops_ + cast(whole, DType::int64));
      return low + (distance - whole) * (near(mz, tops_ + cast(whole, DType::int64) + 1) - low);
    };
    const Array centre =
        where(half.is_whole && half.width() > max_width_by_three_points, mz_at(half.centre), apex(mz, base));
    const Array width = abs(mz_at(half.right) - mz_at(-half.left));
    const Array areas = side_area(mz, base, half.width(), -1) + side_area(mz, base, half.width(), 1);
    const Array kept = nonzero(ratio > snr && height > 0);
    return {near(tops_, kept),
            near(centre, kept),
            near(height, kept),
            near(ratio, kept),
            near(width, kept),
            near(areas, kept),
            d_};
  }

 private:
  // In points from the top.
  struct HalfHeight {
    Array left;
    Array right;
    Array centre;    // Of the part above half height.
    Array is_whole;  // Whether it falls that far on both sides. If not, one side stands for both.

    Array width() const { return left + right; }
  };

  // About the width: how far out the lesser of the two falls stops growing.
  Array scale() const {
    const State ended = repeat(
        {1 + 0 * tops_, level_, level_, 0 * level_, tops_ >= 0}, [](const State& walk) { return walk[4]; },
        [&](const State& walk) {
          // The steps grow, and must not pass over a narrow valley.
          const Array left = minimum(minimum(walk[1], near(d_, tops_ - walk[0])),
                                     near(d_, maximum(tops_ - walk[0], maxima_.left_valleys)));
          const Array right = minimum(minimum(walk[2], near(d_, tops_ + walk[0])),
                                      near(d_, minimum(tops_ + walk[0], maxima_.right_valleys)));
          const Array fall = level_ - maximum(left, right);
          const Array goes_on = !(walk[3] > dip_ && fall < 1.15 * walk[3]) && walk[0] <= Array(d_.size());
          return State{where(goes_on, walk[0] + ((walk[0] + 1) >> 1), walk[0]), left, right, fall, goes_on};
        });
    return maximum(cast(ended[0], d_.dtype()) / 1.3, 2);
  }

  // The mean of two windows at equal distances does not depend on the slope. Other peaks can only raise it, so those
  // pairs count that are within their noise of the lowest.
  Array baseline(const Array& sums, const Array& width) const {
    const Array length = minimum(maximum(cast(0.75 * width, DType::int64), 1), Array(d_.size()));
    const auto column = [](const Array& each) { return expand_dims(each, 1); };
    const Array distances = column(cast(1.5 * width, DType::int64) + 1) + iota(flank_windows) * column(length);
    const auto mean_from = [&](const Array& start) {
      const Array first = maximum(minimum(start, column(Array(d_.size()) - length)), 0);
      const Array total = near(sums, first + column(length) - 1) - take(sums, first - 1, 0, Edge::zero);
      return cast(total / cast(column(length), DType::float64), d_.dtype());
    };
    const Array left = mean_from(column(tops_ - length + 1) - distances);
    const Array right = mean_from(column(tops_) + distances);
    const Array pairs = (left + right) / 2;
    const Array slack = 2.5 * noise_at(noise_.of_details, tops_) / sqrt(cast(length, d_.dtype()));
    const Array counts = pairs <= column(min(pairs, 1) + slack);
    const Array level = sum(where(counts, pairs, 0), 1) / sum(cast(counts, d_.dtype()), 1);
    return minimum(level, maximum(min(left, 1), min(right, 1)) + slack);
  }

  // A side ends unresolved where the signal rises again, to another peak.
  HalfHeight half_height(const Array& base, const Array& otherwise) const {
    const Array half = (level_ + base) / 2;
    const Array never = std::numeric_limits<double>::infinity() + 0 * level_;
    const auto walk_out = [&](std::int64_t direction) {
      // The distance, or 0 at the end; the last value and the lowest; the crossing; and two moments.
      return repeat(
          {1 + 0 * tops_, level_, level_, never, 0 * level_, 0 * level_}, [](const State& walk) { return walk[0] > 0; },
          [&](const State& walk) {
            const Array point = tops_ + direction * walk[0];
            const Array value = near(d_, point);
            const Array distance = cast(walk[0], d_.dtype());
            const Array is_cut_off = point < 0 || point >= Array(d_.size()) || value > walk[2] + dip_;
            const Array crosses = !is_cut_off && value <= half && walk[1] > value;
            const Array weight = where(is_cut_off, 0, maximum(value - half, 0));
            return State{where(is_cut_off || !(value > half), 0, walk[0] + 1),
                         value,
                         minimum(walk[2], value),
                         where(crosses, distance - (half - value) / (walk[1] - value), never),
                         walk[4] + weight,
                         walk[5] + weight * distance};
          });
    };
    const State left = walk_out(-1);
    const State right = walk_out(1);
    const Array nearer = minimum(left[3], right[3]);
    const Array either = where(isfinite(nearer), maximum(nearer, 0), otherwise / 2);
    const Array is_whole = isfinite(left[3] + right[3]) && nearer > 0;
    return {where(is_whole, left[3], either), where(is_whole, right[3], either),
            (right[5] - left[5]) / (left[4] + right[4] + level_ - half), is_whole};
  }

  // Of the Gaussian through the three highest points, or of the parabola if one is not above the baseline.
  Array apex(const Array& mz, const Array& base) const {
    const auto above = [&](std::int64_t step) { return cast(near(d_, tops_ + step) - base, DType::float64); };
    const Array is_gaussian = minimum(above(-1), above(1)) > 0;
    const auto distance = [&](std::int64_t step) { return near(mz, tops_ + step) - near(mz, tops_); };
    const auto slope = [&](std::int64_t step) {
      return where(is_gaussian, cast(log(cast(above(step) / above(0), DType::float32)), DType::float64),
                   above(step) - above(0)) /
             distance(step);
    };
    const Array offset = (slope(-1) * distance(1) - slope(1) * distance(-1)) / (2 * (slope(-1) - slope(1)));
    return near(mz, tops_) + where(isfinite(offset), offset, 0);
  }

  // By trapezoids under the signal as it was measured. It ends at a gap in the axis, or in the valley before another
  // peak.
  Array side_area(const Array& mz, const Array& base, const Array& width, std::int64_t direction) const {
    const Array reach = cast(widths_in_area * width + 1, DType::int64);
    const Array spacing =
        minimum(abs(near(mz, tops_ + 1) - near(mz, tops_)), abs(near(mz, tops_) - near(mz, tops_ - 1)));
    const Array nothing = cast(0 * tops_, DType::float64);
    // The distance, or 0 at the end; the lowest value; the area so far; and that up to the lowest value.
    return repeat(
        {1 + 0 * tops_, level_, nothing, nothing}, [](const State& walk) { return walk[0] > 0; },
        [&](const State& walk) {
          const Array point = tops_ + direction * walk[0];
          const Array value = near(d_, point);
          const Array step = abs(near(mz, point) - near(mz, point - direction));
          const Array integral =
              walk[2] + step * cast((near(x_, point) + near(x_, point - direction)) / 2 - base, DType::float64);
          const Array has_risen = value > walk[1] + dip_;
          const Array is_gap = step > 8 * spacing && spacing > 0;
          return State{where(has_risen || is_gap || walk[0] >= reach, 0, walk[0] + 1), minimum(walk[1], value),
                       where(has_risen, walk[3], where(is_gap, walk[2], integral)),
                       where(value < walk[1], integral, walk[3])};
        })[2];
  }

  Array x_;
  Array d_;
  Noise noise_;
  Maxima maxima_;
  Array tops_;
  Array level_;  // Of the denoised signal at the tops.
  Array dip_;
};

Array as_signal(const Array& signal) {
  if (signal.rank() != 1) throw InputError("peaks: the signal must have one axis");
  return cast(signal, working_type(signal));
}

}  // namespace

Peaks pick_peaks(const Operand& mz, const Array& signal, const PeakOptions& options) {
  const Array x = as_signal(signal);
  const Noise noise = measure_noise(x);
  const auto smoothed = [&] {
    const Array points = iota(x.size() + 2 * mirrored_points) - mirrored_points;
    const Array cut = cut_details(take(x, points, 0, Edge::mirror), options.denoising,
                                  [&](const Array& /*finest*/) { return noise_at(noise.of_details, points); });
    return take(cut, iota(x.size()) + mirrored_points, 0, Edge::zero);
  };
  const Array denoised = branch(is_zero_suppressed(x), [&]() -> const Array& { return x; }, smoothed);
  const Array snr = cast(options.snr, x.dtype());
  return PeakMeter(x, denoised, noise, snr)
      .measure(broadcast_to(cast(mz, DType::float64), x.shape()), snr, options.radius);
}

Array peaks(const Operand& signal, const Array& denoised, const std::optional<Extent>& radius, const Array& snr) {
  const Array x = as_signal(signal);
  const Array ratio = cast(snr, x.dtype());
  const Peaks found =
      PeakMeter(x, broadcast_to(cast(as_signal(denoised), x.dtype()), x.shape()), measure_noise(x), ratio)
          .measure(iota(x.size(), DType::float64), ratio, radius);
  return stack({cast(found.index, DType::float64), found.height, found.snr}, 1);
}

}  // namespace weft::library
