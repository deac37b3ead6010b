#include "services/driver/outputs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/dtype.hpp"
#include "base/errors.hpp"
#include "formats/formats.hpp"

namespace weft::driver {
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

// One output that lies along a signal: a value for each of its points, or its peaks.
struct SignalResult {
  const std::string& program;
  const std::string& port;
  const Input& signal;
  const Buffer& result;
  const Buffer* searched;  // For peaks, the signal in which they were found. It is empty where nothing needs it.
  bool is_copy;
};

SignalResult along(const Input& signal, const Outcome& outcome, std::size_t port) {
  const catalog::OutputLabels& labels = outcome.labels[port];
  const auto& arrays = outcome.results.outputs;
  return {outcome.entry.name,
          outcome.entry.outputs[port].name,
          signal,
          arrays[port].second,
          labels.peaks_of ? &arrays[*labels.peaks_of].second : nullptr,
          labels.is_copy};
}

// The input whose axis the output has. Peaks that have lost theirs would show indices as m/z, so they are refused.
const Input* signal_under(const Outcome& outcome, std::size_t port, const std::filesystem::path& path) {
  const catalog::OutputLabels& labels = outcome.labels[port];
  const Buffer& points = outcome.results.outputs[labels.peaks_of.value_or(port)].second;
  const bool shows_axis = formats::is_table(path) || formats::is_plot(path);
  const Input* found = nullptr;
  for (const std::size_t source : labels.sources) {
    const Input& input = outcome.inputs[source];
    if (!input.axis && outcome.entry.inputs[source].use != catalog::Use::signal) continue;
    const bool is_along = points.rank() == 1 && points.size() == input.elements.size();
    if (!is_along && labels.peaks_of && input.axis && shows_axis) {
      refuse(
          "cannot write {}: the peaks were found in {} points, but the axis of {} has {}; write .npy for their indices",
          path.string(), points.size(), input.source, input.elements.size());
    }
    if (!is_along) continue;
    if (found != nullptr && found->axis && input.axis && numbers_of(*found->axis) != numbers_of(*input.axis)) {
      refuse(
          "cannot write {}: it is computed from {} and {}, whose axes differ; choose the signals alone with --columns",
          path.string(), found->source, input.source);
    }
    if (found == nullptr || (input.axis && !found->axis)) found = &input;
  }
  return found;
}

formats::Plot plot_of(const SignalResult& output) {
  const Input& signal = output.signal;
  const Buffer& line = output.searched != nullptr ? *output.searched : output.result;
  formats::Plot plot{
      .title = fmt::format("{} of {}", output.program, std::filesystem::path(signal.source).filename().string())};
  if (is_complex(line.dtype())) {
    const std::vector<Column> parts = columns_of(line);
    Column magnitudes = parts[0];
    std::ranges::transform(parts[0], parts[1], magnitudes.begin(), [](double x, double y) { return std::hypot(x, y); });
    plot.x_label = "index";
    plot.y_label = "magnitude";
    plot.lines = {{output.port, Buffer::copy_of(magnitudes)}};
    return plot;
  }
  plot.x = signal.axis;
  plot.x_label = !signal.axis ? "index" : signal.columns.empty() ? "" : signal.columns.front();
  plot.y_label = signal.columns.empty() ? "" : signal.columns.back();
  plot.lines = {{"after", line}};
  if (!output.is_copy && signal.elements.size() > 0) plot.lines.insert(plot.lines.begin(), {"before", signal.elements});
  if (output.searched == nullptr) return plot;
  const Column places = places_of(signal, output.result);
  for (const double height : at_peaks(numbers_of(line), output.result))
    plot.marks.push_back({places[plot.marks.size()], height});
  plot.marks_name = fmt::format("{} peaks", plot.marks.size());
  return plot;
}

Buffer rows_of(const SignalResult& output) {
  const Buffer& result = output.result;
  const Column number(result.extents()[0], static_cast<double>(output.signal.spectrum.value_or(0)));
  if (output.searched != nullptr)
    return table_of({number, places_of(output.signal, result), numbers_of(result, 1, 3), numbers_of(result, 2, 3)});
  std::vector<Column> columns{number, axis_of(output.signal)};
  std::ranges::move(columns_of(result), std::back_inserter(columns));
  return table_of(columns);
}

// An axis that came from a table is written beside the result. A spectrum's axis is written only to a table.
void write_signal(AtomicFile& file, const SignalResult& output) {
  const Input& signal = output.signal;
  const Buffer& result = output.result;
  if (formats::is_plot(file.path())) return formats::write_plot(file, plot_of(output));
  const bool as_table = formats::is_table(file.path());
  if (output.searched != nullptr) {
    if (!as_table) return formats::write_array(file, result);
    return formats::write_array(file, rows_of(output), {.columns = spectrum_columns(true, result.dtype())});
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

formats::Annotations annotations_for(const Outcome& outcome, std::size_t port, const std::filesystem::path& path) {
  const catalog::OutputLabels& labels = outcome.labels[port];
  formats::Annotations annotations{.quantity = labels.quantity};
  if (labels.is_copy) annotations.columns = outcome.inputs[*labels.sources.begin()].columns;
  if (!formats::stores_grid(path) || !(labels.grid || labels.has_lost_grid)) return annotations;
  const auto grid =
      labels.grid ? outcome.results.outputs[*labels.grid].second.values<double>() : std::span<const double>();
  if (grid.empty() || std::isnan(grid[3])) {
    refuse(
        "cannot write {}: the map's place in space is lost, as a node has changed its shape or joined two grids; write "
        ".npy",
        path.string());
  }
  annotations.grid = {{grid[0], grid[1], grid[2]}, grid[3]};
  return annotations;
}

}  // namespace

void check_output(const catalog::Instance& instance, const PortFile& output) {
  if (!output.port || output.path == "-") return;
  const Program::Port port = instance.program.outputs()[*output.port];
  formats::check_writable(output.path, formats::is_plot(output.path) ? part_of(port.type) : port.type, port.rank);
}

void write_output(AtomicFile& file, const PortFile& output, const Outcome& outcome) {
  const auto& arrays = outcome.results.outputs;
  if (!output.port)
    return formats::write_archive(file, {arrays.begin(), arrays.begin() + std::ssize(outcome.entry.outputs)});
  const std::size_t port = *output.port;
  const auto& [name, array] = arrays[port];
  if (output.path == "-") return formats::write_raw(file, array);
  if (formats::is_archive(output.path)) return formats::write_archive(file, {{name, array}});
  if (const Input* signal = signal_under(outcome, port, output.path))
    return write_signal(file, along(*signal, outcome, port));
  if (outcome.labels[port].peaks_of) return write_signal(file, along({.source = name}, outcome, port));
  formats::write_array(file, array, annotations_for(outcome, port, output.path));
}

Buffer spectrum_rows(const Outcome& outcome, const std::filesystem::path& path) {
  const Input* const signal = signal_under(outcome, 0, path);
  if (signal == nullptr) refuse("cannot write {}: the result does not lie along the spectra", path.string());
  return rows_of(along(*signal, outcome, 0));
}

std::vector<std::string> spectrum_columns(bool are_peaks, DType result) {
  if (are_peaks) return {"spectrum", "mz", "intensity", "snr"};
  if (is_complex(result)) return {"spectrum", "mz", "real", "imaginary"};
  return {"spectrum", "mz", "intensity"};
}

}  // namespace weft::driver
