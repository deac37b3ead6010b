#include "formats/svg/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "base/dtype.hpp"
#include "base/text.hpp"
#include "formats/input_file.hpp"
#include "formats/svg/axis.hpp"
#include "formats/svg/trace.hpp"
#include "formats/xml/xml.hpp"

namespace weft::formats {
namespace {

using Mark = std::array<double, 2>;

// The page and the frame of the lines, in pixels.
constexpr double page_width = 1200;
constexpr double page_height = 560;
constexpr double left = 96;
constexpr double right = page_width - 40;
constexpr double top = 76;
constexpr double bottom = page_height - 64;
constexpr double headroom = 28;       // For the highest mark's label.
constexpr double letter_width = 7.5;  // A generous mean for the text's size.

constexpr std::string_view ink = "#1f2933";
constexpr std::string_view faint_ink = "#52606d";
constexpr std::string_view grid_colour = "#e9edf1";
constexpr std::string_view before_colour = "#b4bcc6";
constexpr std::string_view mark_colour = "#d9480f";
constexpr std::array<std::string_view, 8> line_colours{"#1565c0", "#e08a00", "#00897b", "#c2407e",
                                                       "#6a4fc2", "#4aa8d8", "#7a8b1e", "#6d4c41"};
constexpr std::size_t max_labels = 10;

// Every `stride`th element from `first` on, as float64.
Buffer gather_doubles(const Buffer& array, std::size_t first = 0, std::size_t stride = 1) {
  if (array.dtype() == DType::float64 && stride == 1) return array;
  Buffer doubles(DType::float64, {array.size() / static_cast<std::int64_t>(stride)});
  with_type(array.dtype(), [&]<class T>(T) {
    const std::span<const T> from = array.values<T>();
    const std::span<double> to = doubles.mutable_values<double>();
    for (std::size_t k = 0; k < to.size(); ++k) to[k] = static_cast<double>(from[first + k * stride]);
  });
  return doubles;
}

// A line along the axis that goes up and down again at each point.
void make_sticks(Plot::Line& line) {
  std::vector<Mark> points;
  for (std::size_t k = 0; const double y : line.y.values<double>()) {
    const double x = line.x ? line.x->values<double>()[k] : static_cast<double>(k);
    if (std::isfinite(x) && std::isfinite(y)) points.push_back({x, y});
    ++k;
  }
  std::ranges::sort(points);
  std::array<std::vector<double>, 2> path;
  for (const auto& [x, y] : points) {
    path[0].insert(path[0].end(), {x, x, x});
    path[1].insert(path[1].end(), {0, y, 0});
  }
  line.x = Buffer::copy_of(path[0]);
  line.y = Buffer::copy_of(path[1]);
}

// The same plot with float64 buffers, and with only the marks that can be drawn, the highest first.
Plot prepared(const std::filesystem::path& path, Plot plot) {
  const auto convert = [&](Buffer& values) {
    check_svg(path, values.dtype(), 1);
    values = gather_doubles(values);
  };
  if (plot.x) convert(*plot.x);
  for (Plot::Line& line : plot.lines) {
    convert(line.y);
    line.x ? convert(*line.x) : void(line.x = plot.x);
    if (line.x && line.x->size() != line.y.size()) {
      refuse_file(path, "the line '{}' has {} points, but x has {}", line.name, line.y.size(), line.x->size());
    }
    if (line.has_sticks) make_sticks(line);
    if (plot.is_mirror && &line != plot.lines.data()) {
      line.y = line.y.clone();
      for (double& value : line.y.mutable_values<double>()) value = -value;
    }
  }
  std::erase_if(plot.marks, [](const Mark& mark) { return !std::isfinite(mark[0]) || !std::isfinite(mark[1]); });
  std::ranges::sort(plot.marks, {}, [](const Mark& mark) { return std::pair(-mark[1], mark[0]); });
  return plot;
}

std::span<const double> x_values(const Plot::Line& line) {
  return line.x ? line.x->values<double>() : std::span<const double>();
}

Axis x_axis(const Plot& plot) {
  constexpr double stick_margin = 24;
  Range range;
  for (const Mark& mark : plot.marks) range.add(mark[0]);
  for (const Plot::Line& line : plot.lines) {
    for (const double value : x_values(line)) range.add(value);
    if (line.x || line.y.size() == 0) continue;
    range.add(0);
    range.add(static_cast<double>(line.y.size() - 1));
  }
  const double margin = std::ranges::any_of(plot.lines, &Plot::Line::has_sticks) ? stick_margin : 0;
  return {range, left + margin, right - margin};
}

Axis y_axis(const Plot& plot) {
  Range range;
  for (const Plot::Line& line : plot.lines) {
    for (const double value : line.y.values<double>()) range.add(value);
  }
  for (const Mark& mark : plot.marks) range.add(mark[1]);
  if (range.low > 0 && range.low < range.high / 4) range.low = 0;
  return {range, bottom - 8, top + (plot.marks.empty() ? 8 : headroom)};
}

class Drawing {
 public:
  explicit Drawing(const Plot& plot) : plot_(plot), across_(x_axis(plot)), up_(y_axis(plot)) {}

  std::string draw() {
    put(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img" )"
        R"(font-family="Inter, 'Helvetica Neue', Arial, sans-serif" font-size="13" fill="{2}">)",
        page_width, page_height, faint_ink);
    if (!plot_.title.empty()) put("<title>{}</title>", escape_xml(plot_.title));
    put(R"(<rect width="{}" height="{}" fill="white"/>)", page_width, page_height);
    draw_axes();
    draw_lines();
    draw_marks();
    draw_labels();
    draw_legend();
    put_text(left, 34, fmt::format(R"(font-size="19" font-weight="600" fill="{}")", ink), plot_.title);
    put("</svg>");
    return std::move(text_);
  }

 private:
  template <class... Args>
  void put(fmt::format_string<Args...> markup, Args&&... args) {
    text_ += fmt::format(markup, std::forward<Args>(args)...) + '\n';
  }

  void put_text(double x, double y, std::string_view attributes, std::string_view text) {
    if (!text.empty()) put(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)", x, y, attributes, escape_xml(text));
  }

  void put_mark(double x, double y) {
    put(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3" fill="{}" stroke="white" stroke-width="0.8"/>)", x, y, mark_colour);
  }

  std::string_view colour_of(std::size_t line) const {
    if (plot_.lines.size() == 2 && !plot_.is_mirror) return line == 0 ? before_colour : line_colours[0];
    return line_colours.at(line % line_colours.size());
  }

  void draw_axes() {
    for (const Tick& tick : up_.ticks(8)) {
      put(R"(<path d="M{} {:.1f}H{}" stroke="{}"/>)", left, tick.place, right, grid_colour);
      put_text(left - 10, tick.place + 4.5, R"(text-anchor="end")",
               plot_.is_mirror ? tick.label.substr(tick.label.find_first_of("0123456789")) : tick.label);
    }
    for (const Tick& tick : across_.ticks(12)) {
      put(R"(<path d="M{:.1f} {}v6" stroke="{}"/>)", tick.place, bottom, faint_ink);
      put_text(tick.place, bottom + 22, R"(text-anchor="middle")", tick.label);
    }
    put(R"(<path d="M{} {}H{}" stroke="{}"/>)", left, bottom, right, faint_ink);
    const std::string style = fmt::format(R"(text-anchor="middle" font-size="14" fill="{}")", ink);
    put_text((left + right) / 2, bottom + 48, style, plot_.x_label);
    put_text(-(top + bottom) / 2, 24, style + " transform=\"rotate(-90)\"", plot_.y_label);
  }

  void draw_lines() {
    for (std::size_t k = 0; k < plot_.lines.size(); ++k) {
      const Buffer& y = plot_.lines[k].y;
      put(R"(<path fill="none" stroke="{}" stroke-width="{}" stroke-linejoin="round" stroke-linecap="round" d="{}"/>)",
          colour_of(k), y.size() > 1000 ? 1 : 1.75,
          trace_path(x_values(plot_.lines[k]), y.values<double>(), across_, up_));
    }
  }

  // Where marks would overlap, only the highest is drawn.
  void draw_marks() {
    constexpr double cell = 4;
    std::set<std::pair<int, int>> taken;
    for (const Mark& mark : plot_.marks) {
      const double x = across_.place(mark[0]);
      const double y = up_.place(mark[1]);
      if (taken.emplace(static_cast<int>(x / cell), static_cast<int>(y / cell)).second) put_mark(x, y);
    }
  }

  // A label stands above its mark, or to one side where a higher mark's line would cross it. Of marks on what looks
  // like one line, only the highest has a label.
  void draw_labels() {
    std::set<double> higher;
    std::vector<Mark> placed;
    const auto crossed = [&](double x, double reach) {
      return higher.lower_bound(x - reach) != higher.upper_bound(x + reach);
    };
    for (const Mark& mark : plot_.marks) {
      if (placed.size() == max_labels) return;
      const std::string label = across_.label(mark[0]);
      const double reach = letter_width * static_cast<double>(label.size()) / 2;
      const double foot = across_.place(mark[0]);
      const double y = up_.place(mark[1]) - 9;
      for (const double x : {foot, foot + reach, foot - reach}) {
        const auto overlaps = [&](const Mark& other) {
          return std::abs(other[0] - x) < 2 * reach + 4 && std::abs(other[1] - y) < 15;
        };
        if (crossed(foot, 4) || crossed(x, reach) || x + reach > page_width || std::ranges::any_of(placed, overlaps))
          continue;
        put_text(x, y, fmt::format(R"(text-anchor="middle" font-size="12" fill="{}")", ink), label);
        placed.push_back({x, y});
        break;
      }
      higher.insert(foot);
    }
  }

  void draw_legend() {
    constexpr double y = 58;
    double x = left;
    const auto put_name = [&](const std::string& name) {
      put_text(x + 26, y + 4.5, R"(text-anchor="start")", name);
      x += 46 + letter_width * static_cast<double>(name.size());
    };
    for (std::size_t k = 0; k < plot_.lines.size(); ++k) {
      if (plot_.lines[k].name.empty()) continue;
      put(R"(<path d="M{:.1f} {}h18" stroke="{}" stroke-width="3" stroke-linecap="round"/>)", x, y, colour_of(k));
      put_name(plot_.lines[k].name);
    }
    if (plot_.marks.empty() || plot_.marks_name.empty()) return;
    put_mark(x + 14, y);
    put_name(plot_.marks_name);
  }

  std::string text_;
  const Plot& plot_;
  Axis across_;
  Axis up_;
};

bool is_monotonic(std::span<const double> values) {
  return values.size() > 1 && values.front() != values.back() &&
         (std::ranges::is_sorted(values) || std::ranges::is_sorted(values, std::greater()));
}

}  // namespace

std::string draw_plot(const Plot& plot, const std::filesystem::path& path) {
  return Drawing(prepared(path, plot)).draw();
}
void write_plot(AtomicFile& file, const Plot& plot) { file.write(draw_plot(plot, file.path())); }

void check_svg(const std::filesystem::path& path, DType type, int rank) {
  if (is_complex(type))
    refuse_file(path, "a plot shows real numbers, not {}; write .npy or .csv instead", name_of(type));
  if (rank < 1 || rank > 2) {
    refuse_file(path, "a plot shows a vector or a table's columns, not an array of rank {}; write .npy instead", rank);
  }
}

void write_svg(AtomicFile& file, const Buffer& array, const Annotations& annotations) {
  const auto width = static_cast<std::size_t>(array.rank() == 2 ? array.extents()[1] : 1);
  if (width > line_colours.size()) {
    refuse_file(file.path(), "a plot shows at most {} columns, not the shape {}; write .png for a colour map",
                line_colours.size(), format_extents(array.extents()));
  }
  Plot plot{.x_label = "index"};
  for (std::size_t k = 0; k < width; ++k) {
    const std::string unnamed = width == 1 ? "" : fmt::format("column {}", k + 1);
    plot.lines.push_back(
        {k < annotations.columns.size() ? annotations.columns[k] : unnamed, gather_doubles(array, k, width)});
  }
  if (width > 1 && is_monotonic(plot.lines.front().y.values<double>())) {
    plot.x = plot.lines.front().y;
    plot.x_label = plot.lines.front().name;
    plot.lines.erase(plot.lines.begin());
  }
  if (plot.lines.size() == 1) plot.y_label = std::exchange(plot.lines.front().name, {});
  write_plot(file, plot);
}

}  // namespace weft::formats
