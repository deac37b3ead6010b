#include "spectra/signal_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/dtype.hpp"
#include "formats/formats.hpp"

namespace weft::spectra {
namespace {

using Column = std::vector<double>;

// Every `stride`th number from `first` on, a complex one counting as two.
Column numbers_of(const Buffer& array, std::size_t first = 0, std::size_t stride = 1) {
  return with_type(part_of(array.dtype()), [&]<class T>(T) {
    const std::span all(reinterpret_cast<const T*>(array.data()), array.byte_size() / sizeof(T));
    Column column;
    for (std::size_t k = first; k < all.size(); k += stride) column.push_back(static_cast<double>(all[k]));
    return column;
  });
}

// A vector's one column, or two if it is complex.
std::vector<Column> columns_of(const Buffer& vector) {
  if (!is_complex(vector.dtype())) return {numbers_of(vector)};
  return {numbers_of(vector, 0, 2), numbers_of(vector, 1, 2)};
}

Buffer table_of(const std::vector<Column>& columns) {
  Buffer table(DType::float64, {std::ssize(columns[0]), std::ssize(columns)});
  for (std::size_t k = 0; double& cell : table.mutable_values<double>()) {
    cell = columns[k % columns.size()][k / columns.size()];
    ++k;
  }
  return table;
}

Column axis_of(const Signal& signal) {
  if (signal.axis) return numbers_of(*signal.axis);
  Column positions(signal.elements.size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

Column at_listed(const Column& values, const Buffer& listed) {
  Column picked = numbers_of(listed, 0, listed.extents()[1]);
  for (double& each : picked) each = values[static_cast<std::size_t>(each)];
  return picked;
}

Column places_of(const Buffer& listed, const catalog::Listing<Buffer>& listing, const std::optional<Buffer>& axis) {
  return !axis || listing.has_masses ? numbers_of(listed, 0, listed.extents()[1])
                                     : at_listed(numbers_of(*axis), listed);
}

// The line's greater value at the two points around each place.
Column heights_at(const Column& places, Column axis, Column line) {
  if (!axis.empty() && axis.front() > axis.back()) {
    std::ranges::reverse(axis);
    std::ranges::reverse(line);
  }
  Column heights;
  for (const double place : places) {
    const std::size_t after =
        std::min<std::size_t>(std::ranges::lower_bound(axis, place) - axis.begin(), axis.size() - 1);
    heights.push_back(std::max(line[after], line[after - (after > 0 ? 1 : 0)]));
  }
  return heights;
}

// Those of a discrete transform, if the axis has even steps.
std::optional<Buffer> frequencies_of(const Signal& signal) {
  constexpr double tolerance = 0.25;  // In steps. A table's digits are rounded.
  const Column axis = axis_of(signal);
  if (!signal.axis || axis.size() < 2) return std::nullopt;
  const double step = (axis.back() - axis.front()) / static_cast<double>(axis.size() - 1);
  Column frequencies;
  for (const double place : axis) {
    const auto k = static_cast<double>(frequencies.size());
    if (!(std::abs((place - axis.front()) / step - k) < tolerance)) return std::nullopt;
    frequencies.push_back(k / (static_cast<double>(axis.size()) * std::abs(step)));
  }
  return Buffer::copy_of(frequencies);
}

Buffer magnitudes_of(const Buffer& complex) {
  std::vector<Column> parts = columns_of(complex);
  std::ranges::transform(parts[0], parts[1], parts[0].begin(), [](double x, double y) { return std::hypot(x, y); });
  return Buffer::copy_of(parts[0]);
}

}  // namespace

formats::Plot plot_of(const SignalResult& output) {
  Signal signal = output.signal;
  if (output.is_transformed) {
    const std::string unit = signal.columns.empty() ? "" : fmt::format(" (1 / {})", signal.columns.front());
    signal = {Buffer(), signal.source, {"frequency" + unit, ""}, frequencies_of(signal)};
  }
  const Buffer& line = output.listing ? output.listing->signal : output.result;
  formats::Plot plot{
      .title = fmt::format("{} of {}", output.program, std::filesystem::path(signal.source).filename().string()),
      .x_label = !signal.axis             ? "index"
                 : signal.columns.empty() ? ""
                                          : signal.columns.front(),
      .x = signal.axis};
  if (is_complex(line.dtype())) {
    plot.y_label = "magnitude";
    plot.lines = {{output.port, magnitudes_of(line)}};
    return plot;
  }
  plot.y_label = signal.columns.empty() ? "" : signal.columns.back();
  plot.lines = {{"after", line, output.axis, output.is_centroid}};
  if (!output.is_copy && !output.is_transformed && signal.elements.size() > 0 && !is_complex(signal.elements.dtype()))
    plot.lines.insert(plot.lines.begin(), {"before", signal.elements, {}, output.is_centroid});
  if (!output.listing) return plot;
  const Column places = places_of(output.result, *output.listing, signal.axis);
  for (const double height : output.listing->has_masses ? heights_at(places, axis_of(output.signal), numbers_of(line))
                                                        : at_listed(numbers_of(line), output.result))
    plot.marks.push_back({places[plot.marks.size()], height});
  plot.marks_name = fmt::format("{} {}", plot.marks.size(), output.listing->noun);
  return plot;
}

bool have_one_axis(const Signal& a, const Signal& b) { return axis_of(a) == axis_of(b); }

Buffer rows_of(const SignalResult& output) {
  const Buffer& result = output.result;
  const Column number(result.extents()[0], static_cast<double>(output.signal.spectrum.value_or(0)));
  if (output.listing) {
    std::vector<Column> columns{
        number,
        places_of(result, *output.listing, output.is_transformed ? frequencies_of(output.signal) : output.signal.axis)};
    for (std::int64_t k = 1; k < result.extents()[1]; ++k)
      columns.push_back(numbers_of(result, k, result.extents()[1]));
    return table_of(columns);
  }
  std::vector<Column> columns{number, output.axis ? numbers_of(*output.axis) : axis_of(output.signal)};
  std::ranges::move(columns_of(result), std::back_inserter(columns));
  return table_of(columns);
}

void write_signal(AtomicFile& file, const SignalResult& output) {
  const Signal& signal = output.signal;
  const Buffer& result = output.result;
  if (formats::is_plot(file.path())) return formats::write_plot(file, plot_of(output));
  const bool as_table = formats::is_table(file.path());
  if (output.listing) {
    if (!as_table) return formats::write_array(file, result);
    return formats::write_array(file, rows_of(output), {.columns = header_with(output.listing->columns)});
  }
  const bool has_parts = is_complex(result.dtype());
  if (!signal.axis || (!as_table && (signal.spectrum || has_parts)))
    return formats::write_array(file, result, {.columns = has_parts ? std::vector<std::string>() : signal.columns});
  std::vector<Column> columns = columns_of(result);
  columns.insert(columns.begin(), axis_of(signal));
  std::vector<std::string> names = signal.columns;
  if (has_parts && !names.empty()) names = {names[0], "real", "imaginary"};
  formats::write_array(file, table_of(columns), {.columns = names});
}

std::vector<std::string> header_with(const std::vector<std::string>& columns) {
  std::vector<std::string> header{"spectrum", "mz"};
  header.insert(header.end(), columns.begin(), columns.end());
  return header;
}

std::vector<std::string> columns_for(DType result) {
  if (is_complex(result)) return {"real", "imaginary"};
  return {"intensity"};
}

}  // namespace weft::spectra
