#include "driver/outputs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/dtype.hpp"
#include "base/errors.hpp"
#include "formats/formats.hpp"

namespace weft::driver {
namespace {

using catalog::Role;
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

Column axis_of(const Input& signal) {
  if (signal.axis) return numbers_of(*signal.axis);
  Column positions(signal.elements.size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

Column at_peaks(const Column& values, const Buffer& peaks) {
  Column picked = numbers_of(peaks, 0, 3);
  for (double& each : picked) each = values[static_cast<std::size_t>(each)];
  return picked;
}

Column places_of(const Input& signal, const Buffer& peaks) {
  return signal.axis ? at_peaks(numbers_of(*signal.axis), peaks) : numbers_of(peaks, 0, 3);
}

formats::Plot plot_of(const Outcome& outcome) {
  const Input& signal = outcome.inputs[0];
  const Buffer& result = outcome.results.outputs.back().second;
  formats::Plot plot{
      .title = fmt::format("{} of {}", outcome.entry.name, std::filesystem::path(signal.source).filename().string())};
  if (is_complex(result.dtype())) {
    const std::vector<Column> parts = columns_of(result);
    Column magnitudes = parts[0];
    std::ranges::transform(parts[0], parts[1], magnitudes.begin(), [](double x, double y) { return std::hypot(x, y); });
    plot.x_label = "index";
    plot.y_label = "magnitude";
    plot.lines = {{outcome.entry.outputs[0].name, Buffer::copy_of(magnitudes)}};
    return plot;
  }
  plot.x = signal.axis;
  plot.x_label = !signal.axis ? "index" : signal.columns.empty() ? "" : signal.columns.front();
  plot.y_label = signal.columns.empty() ? "" : signal.columns.back();
  plot.lines = {{"after", result}};
  if (outcome.entry.role != Role::copy) plot.lines.insert(plot.lines.begin(), {"before", signal.elements});
  if (outcome.entry.role != Role::picker) return plot;
  const Buffer& peaks = outcome.results.outputs[0].second;
  const Column places = places_of(signal, peaks);
  for (const double height : at_peaks(numbers_of(result), peaks))
    plot.marks.push_back({places[plot.marks.size()], height});
  plot.marks_name = fmt::format("{} peaks", plot.marks.size());
  return plot;
}

// A table's first column stays beside the result. A spectrum's does so only in a table.
void write_signal(AtomicFile& file, const Outcome& outcome) {
  const Input& signal = outcome.inputs[0];
  const Buffer& result = outcome.results.outputs[0].second;
  if (formats::is_plot(file.path())) return formats::write_plot(file, plot_of(outcome));
  const bool as_table = formats::is_table(file.path());
  if (outcome.entry.role == Role::picker) {
    if (!as_table) return formats::write_array(file, result);
    return formats::write_array(file, spectrum_rows(outcome),
                                {.columns = spectrum_columns(outcome.entry, result.dtype())});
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

}  // namespace

void check_output(const catalog::Entry& entry, const Program& program, const PortFile& output) {
  if (!output.port || output.path == "-") return;
  const Program::Port port = program.outputs()[*output.port];
  const bool is_signal = entry.role == Role::filter || entry.role == Role::picker;
  if (!is_signal || !formats::is_plot(output.path)) formats::check_writable(output.path, port.type, port.rank);
}

void write_output(AtomicFile& file, const PortFile& output, const Outcome& outcome) {
  const auto& arrays = outcome.results.outputs;
  if (!output.port)
    return formats::write_archive(file, {arrays.begin(), arrays.begin() + std::ssize(outcome.entry.outputs)});
  const auto& [name, array] = arrays[*output.port];
  if (output.path == "-") return formats::write_raw(file, array);
  if (formats::is_archive(output.path)) return formats::write_archive(file, {{name, array}});

  const Role role = outcome.entry.role;
  const bool is_signal =
      role == Role::picker ||
      (role == Role::filter && array.rank() == 1 && array.size() == outcome.inputs[0].elements.size()) ||
      (role == Role::copy && outcome.inputs[0].axis);
  if (is_signal) return write_signal(file, outcome);
  formats::Annotations annotations;
  if (role == Role::copy) annotations.columns = outcome.inputs[0].columns;
  if (role == Role::sampler) {
    const std::span<const double> grid = arrays.back().second.values<double>();
    annotations.grid = {{grid[0], grid[1], grid[2]}, grid[3]};
  }
  formats::write_array(file, array, annotations);
}

Buffer spectrum_rows(const Outcome& outcome) {
  const Input& signal = outcome.inputs[0];
  const Buffer& result = outcome.results.outputs[0].second;
  const Column number(result.extents()[0], static_cast<double>(signal.spectrum.value_or(0)));
  if (outcome.entry.role == Role::picker)
    return table_of({number, places_of(signal, result), numbers_of(result, 1, 3), numbers_of(result, 2, 3)});
  std::vector<Column> columns{number, axis_of(signal)};
  std::ranges::move(columns_of(result), std::back_inserter(columns));
  return table_of(columns);
}

std::vector<std::string> spectrum_columns(const catalog::Entry& entry, DType result) {
  if (entry.role == Role::picker) return {"spectrum", "mz", "intensity", "snr"};
  if (is_complex(result)) return {"spectrum", "mz", "real", "imaginary"};
  return {"spectrum", "mz", "intensity"};
}

}  // namespace weft::driver
