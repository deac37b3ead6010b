#include "formats/svg/trace.hpp"

#include <fmt/core.h>

#include <array>
#include <iterator>
#include <map>
#include <optional>

namespace weft::formats {
namespace {

constexpr double columns_per_pixel = 2;  // For high-DPI screens.
constexpr std::size_t max_unordered_points = 20'000;

struct Point {
  double x = 0;
  double y = 0;
  std::size_t index = 0;
};

int column_of(const Point& point) { return static_cast<int>(point.x * columns_per_pixel); }

class Tracer {
 public:
  void add(const Point& point) {
    if (kept_ && column_of(point) != column_of(kept_->front())) end_column();
    if (!kept_) {
      kept_ = {point, point, point, point};
      starts_anew_ = gap_;
    }
    auto& [first, least, greatest, last] = *kept_;
    if (point.y < least.y) least = point;
    if (point.y > greatest.y) greatest = point;
    last = point;
    gap_ = false;
  }

  /// A gap within a column is too narrow to see.
  void add_gap() { gap_ = true; }

  std::string finish() && {
    end_column();
    return std::move(path_);
  }

 private:
  void end_column() {
    if (!kept_) return;
    std::array<Point, 4>& points = *kept_;
    std::ranges::sort(points, {}, &Point::index);
    // With round caps, a segment of no length shows a lone point.
    fmt::format_to(std::back_inserter(path_), fmt::runtime(starts_anew_ ? "M{:.1f} {:.1f}h0" : "L{:.1f} {:.1f}"),
                   points[0].x, points[0].y);
    for (std::size_t k = 1; k < points.size(); ++k) {
      if (points[k].index == points[k - 1].index) continue;
      fmt::format_to(std::back_inserter(path_), "L{:.1f} {:.1f}", points[k].x, points[k].y);
    }
    kept_.reset();
  }

  std::string path_;
  std::optional<std::array<Point, 4>> kept_;  // The current column's first, lowest, highest and last points.
  bool starts_anew_ = true;
  bool gap_ = true;
};

bool is_ordered(std::span<const double> x) {
  bool rises = false;
  bool falls = false;
  double previous = std::numeric_limits<double>::quiet_NaN();
  for (const double value : x) {
    rises = rises || value > previous;
    falls = falls || value < previous;
    if (!std::isnan(value)) previous = value;
  }
  return !(rises && falls);
}

}  // namespace

std::string trace_path(std::span<const double> x, std::span<const double> y, const Axis& across, const Axis& up) {
  const bool joined = x.size() <= max_unordered_points || is_ordered(x);
  Tracer tracer;
  std::map<int, Range> columns;
  for (std::size_t k = 0; k < y.size(); ++k) {
    const Point point{.x = across.place(x.empty() ? static_cast<double>(k) : x[k]), .y = up.place(y[k]), .index = k};
    if (!std::isfinite(point.x) || !std::isfinite(point.y)) {
      tracer.add_gap();
    } else if (joined) {
      tracer.add(point);
    } else {
      columns[column_of(point)].add(point.y);
    }
  }
  std::string path = std::move(tracer).finish();
  for (const auto& [column, range] : columns) {
    path += fmt::format("M{:.1f} {:.1f}V{:.1f}", column / columns_per_pixel, range.low, range.high);
  }
  return path;
}

}  // namespace weft::formats
