#include <algorithm>
#include <cmath>
#include <numeric>

#include "services/server/work/views.hpp"

namespace weft::server {
namespace {

constexpr std::size_t max_marks = 500;

// In the order of a rising axis.
struct Lines {
  std::vector<double> x;
  std::vector<std::vector<double>> ys;
  bool falls = false;
  bool has_axis = false;
};

// An axis that neither rises nor falls gives way to the index.
Lines lines_of(const formats::Plot& plot, bool with_before) {
  const formats::Plot::Line& last = plot.lines.back();
  Lines lines{.ys = {as_numbers(last.y)}};
  if (with_before && plot.lines.size() > 1 && plot.lines[0].y.size() == last.y.size())
    lines.ys.push_back(as_numbers(plot.lines[0].y));
  if (plot.x && plot.x->size() == last.y.size()) lines.x = as_numbers(*plot.x);
  lines.falls = !lines.x.empty() && lines.x.front() > lines.x.back();
  if (lines.falls) std::ranges::reverse(lines.x);
  lines.has_axis =
      !lines.x.empty() && std::ranges::adjacent_find(lines.x, std::not_fn(std::less_equal())) == lines.x.end();
  lines.falls = lines.falls && lines.has_axis;
  if (lines.falls) std::ranges::for_each(lines.ys, std::ranges::reverse);
  if (!lines.has_axis) {
    lines.x.resize(last.y.size());
    std::iota(lines.x.begin(), lines.x.end(), 0);
  }
  return lines;
}

// The places of the least and the greatest finite value, or the first place if there is none.
std::array<std::int64_t, 2> extremes_of(const std::vector<double>& y, std::int64_t begin, std::int64_t end) {
  std::int64_t least = begin;
  std::int64_t most = begin;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (std::int64_t k = begin; k < end; ++k) {
    if (!std::isfinite(y[k])) continue;
    if (y[k] < low) std::tie(least, low) = std::pair(k, y[k]);
    if (y[k] > high) std::tie(most, high) = std::pair(k, y[k]);
  }
  return {least, most};
}

// Short numbers are quicker to write and to read, and a plot shows no more.
double to_seven_digits(double value) {
  const double scale = std::pow(10, 6 - std::floor(std::log10(std::abs(value))));
  return scale > 1 && scale < 1e22 ? std::round(value * scale) / scale : value;
}

Json highest_marks(std::vector<std::array<double, 2>> marks, double from, double to) {
  std::erase_if(marks, [&](const auto& mark) { return !(mark[0] >= from && mark[0] <= to && std::isfinite(mark[1])); });
  std::ranges::sort(marks, std::greater(), [](const auto& mark) { return mark[1]; });
  marks.resize(std::min(marks.size(), max_marks));
  return marks;
}

}  // namespace

// A point just beyond each end is kept, so that the line reaches the edges.
Json line_view(const formats::Plot& plot, const Json& order, std::int64_t size) {
  const Lines lines = lines_of(plot, order.value("before", false));
  const double from = order.value("from", -HUGE_VAL);
  const double to = order.value("to", HUGE_VAL);
  const std::int64_t begin = std::max<std::int64_t>(std::ranges::lower_bound(lines.x, from) - lines.x.begin() - 1, 0);
  const std::int64_t end = std::min(std::ranges::upper_bound(lines.x, to) - lines.x.begin() + 1, std::ssize(lines.x));
  const std::int64_t buckets = std::min(end - begin, size);
  std::vector<std::int64_t> kept;
  for (std::int64_t bucket = 0; bucket < buckets; ++bucket) {
    for (const std::vector<double>& y : lines.ys) {
      const auto places =
          extremes_of(y, begin + (end - begin) * bucket / buckets, begin + (end - begin) * (bucket + 1) / buckets);
      kept.insert(kept.end(), places.begin(), places.end());
    }
  }
  std::ranges::sort(kept);
  kept.erase(std::ranges::unique(kept).begin(), kept.end());
  const auto thinned = [&](const std::vector<double>& values, bool is_axis = false) {
    Json list = Json::array();
    for (const std::int64_t k : kept) list.push_back(is_axis ? values[k] : to_seven_digits(values[k]));
    return list;
  };
  const auto count = [&](auto holds) { return std::ranges::count_if(lines.ys[0], holds); };
  Json view{{"view", "line"},
            {"x", thinned(lines.x, true)},
            {"y", thinned(lines.ys[0])},
            {"x_label", lines.has_axis ? plot.x_label : "index"},
            {"y_label", plot.y_label},
            {"has_before", plot.lines.size() > 1},
            {"falls", lines.falls},
            {"has_sticks", plot.lines.back().has_sticks},
            {"marks", lines.has_axis || !plot.x ? highest_marks(plot.marks, from, to) : Json::array()},
            {"infinities", count([](double y) { return std::isinf(y); })},
            {"nans", count([](double y) { return std::isnan(y); })}};
  if (lines.ys.size() > 1) view["before"] = thinned(lines.ys[1]);
  return view;
}

}  // namespace weft::server
