#include "formats/svg/axis.hpp"

#include <fmt/core.h>

namespace weft::formats {
namespace {

int exponent_of(double value) { return static_cast<int>(std::floor(std::log10(std::abs(value)) + 1e-9)); }

// Formats to the precision of `unit`: in fixed notation if `largest` is moderate, and otherwise like "2.5e7".
std::string format_to(double value, double unit, double largest) {
  if (value == 0) return "0";
  std::string text;
  if (largest < 1e6 && largest >= 1e-3) {
    text = fmt::format("{:.{}f}", value, std::max(0, -exponent_of(unit)));
  } else {
    text = fmt::format("{:.{}e}", value, std::clamp(exponent_of(value) - exponent_of(unit), 0, 16));
    const std::size_t e = text.find('e');
    text = fmt::format("{}e{}", text.substr(0, e), std::stoi(text.substr(e + 1)));
  }
  return text.starts_with('-') ? "\u2212" + text.substr(1) : text;
}

}  // namespace

Axis::Axis(Range range, double from, double to) : range_(range), from_(from), to_(to) {
  if (range_.low > range_.high) range_ = {.low = 0, .high = 1};
  const double size = std::max(std::abs(range_.low), std::abs(range_.high));
  if (half_span() > std::max(1e-14 * size, 1e-300)) return;
  const double margin = size > 1e-290 ? size / 10 : 1;
  range_.add(range_.low - margin);
  range_.add(range_.high + margin);
}

std::vector<Tick> Axis::ticks(int count) const {
  const double least_step = half_span() / count * 2;
  const double decade = std::pow(10.0, exponent_of(least_step));
  const double ratio = least_step / decade;
  const double step = decade * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
  const double largest = std::max(std::abs(range_.low), std::abs(range_.high));
  const auto last = static_cast<std::int64_t>(std::floor(range_.high / step + 1e-6));
  std::vector<Tick> ticks;
  for (auto k = static_cast<std::int64_t>(std::ceil(range_.low / step - 1e-6)); k <= last; ++k) {
    const double value = static_cast<double>(k) * step;
    if (std::isfinite(value)) ticks.push_back({.place = place(value), .label = format_to(value, step, largest)});
  }
  return ticks;
}

std::string Axis::label(double value) const {
  if (value == std::trunc(value) && std::abs(value) < 1e12) return format_to(value, 1, 1);
  return format_to(value, half_span() / 1e4, std::abs(value));
}

}  // namespace weft::formats
