#include "services/driver/outputs.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "base/shared_file.hpp"
#include "formats/formats.hpp"
#include "spectra/signal_output.hpp"

namespace weft::driver {
namespace {

spectra::SignalResult along(const spectra::Signal& signal, const Outcome& outcome, std::size_t port) {
  const catalog::OutputLabels& labels = outcome.labels[port];
  const auto& arrays = outcome.results.outputs;
  return {outcome.entry.name,  outcome.entry.outputs[port].name,    signal,
          arrays[port].second, listing_in(labels, outcome.results), labels.is_copy};
}

// The input whose axis the output has. A listing that has lost its axis would show indices as m/z, so it is refused.
const Input* signal_under(const Outcome& outcome, std::size_t port, const std::filesystem::path& path) {
  const catalog::OutputLabels& labels = outcome.labels[port];
  const Buffer& points = outcome.results.outputs[labels.listing ? labels.listing->signal : port].second;
  const bool shows_axis = formats::is_table(path) || formats::is_plot(path);
  const Input* found = nullptr;
  for (const std::size_t source : labels.sources) {
    const Input& input = outcome.inputs[source];
    if (!input.axis && outcome.entry.inputs[source].use != catalog::Use::signal) continue;
    const bool is_along = points.rank() == 1 && points.size() == input.elements.size();
    if (!is_along && labels.listing && input.axis && shows_axis) {
      refuse("cannot write {}: the {} were found in {} points, but the axis of {} has {}; write .npy for their indices",
             path.string(), labels.listing->noun, points.size(), input.source, input.elements.size());
    }
    if (!is_along) continue;
    if (found != nullptr && found->axis && input.axis && !have_one_axis(*found, input)) {
      refuse(
          "cannot write {}: it is computed from {} and {}, whose axes differ; choose the signals alone with --columns",
          path.string(), found->source, input.source);
    }
    if (found == nullptr || (input.axis && !found->axis)) found = &input;
  }
  return found;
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

runtime::FileLocation reserve_in(formats::RowWriter& writer, DType type, const Extents& extents) {
  const auto [file, start] = writer.leave_open(type, extents);
  return {file.string(), static_cast<std::int64_t>(start), can_lock_ranges(file)};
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
  if (outcome.labels[port].listing) return write_signal(file, along({.source = name}, outcome, port));
  formats::write_array(file, array, annotations_for(outcome, port, output.path));
}

std::optional<catalog::Listing<Buffer>> listing_in(const catalog::OutputLabels& labels, const Results& results) {
  if (!labels.listing) return std::nullopt;
  const auto& [signal, noun, columns, has_masses] = *labels.listing;
  return {{results.outputs[signal].second, noun, columns, has_masses}};
}

}  // namespace weft::driver
