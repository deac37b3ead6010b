// The axis of a plot: its range, its ticks, and where a value lies on the page.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

namespace weft::formats {

/// The least and greatest of the finite values added.
struct Range {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void add(double value) {
    if (!std::isfinite(value)) return;
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

struct Tick {
  double place = 0;
  std::string label;
};

class Axis {
 public:
  /// Lays the range from the page's coordinate `from` to `to`. An empty range or a single value is widened.
  Axis(Range range, double from, double to);

  /// Maps a value to its page coordinate. Halving first keeps the difference of two large values finite.
  double place(double value) const { return from_ + (value / 2 - range_.low / 2) / half_span() * (to_ - from_); }

  /// At most about `count`, at multiples of 1, 2 or 5 times a power of ten.
  std::vector<Tick> ticks(int count) const;

  /// The value, with enough decimals to find it on the axis and a few more.
  std::string label(double value) const;

 private:
  double half_span() const { return range_.high / 2 - range_.low / 2; }

  Range range_;
  double from_;
  double to_;
};

}  // namespace weft::formats
