#include "services/driver/outputs.hpp"

#include <algorithm>
#include <cmath>

#include "base/diagnostic.hpp"
#include "base/errors.hpp"
#include "base/shared_file.hpp"
#include "formats/formats.hpp"

namespace weft::driver {
namespace {

// The input whose axis the output has. A listing that has lost its axis would show indices as m/z, so it is refused.
const Input* signal_under(const Outcome& outcome, std::size_t port, bool shows_axis) {
  const catalog::OutputLabels& labels = outcome.labels[port];
  const Buffer& points = outcome.results.outputs[labels.listing ? labels.listing->signal : port].second;
  const Input* found = nullptr;
  for (const std::size_t source : labels.sources) {
    const Input& input = outcome.inputs[source];
    if (!input.axis && !is_along_an_axis(outcome.entry.inputs[source].use)) continue;
    const bool is_along = points.rank() == 1 && points.size() == input.elements.size();
    if (!is_along && labels.listing && input.axis && shows_axis) {
      refuse("the {} were found in {} points, but the axis of {} has {}; write .npy for their indices",
             labels.listing->noun, points.size(), input.source, input.elements.size());
    }
    if (!is_along) continue;
    if (found != nullptr && found->axis && input.axis && !have_one_axis(*found, input)) {
      refuse("it is computed from {} and {}, whose axes differ; choose the signals alone with --columns", found->source,
             input.source);
    }
    if (found == nullptr || (input.axis && !found->axis)) found = &input;
  }
  return found;
}

formats::Annotations annotations_for(const Outcome& outcome, std::size_t port, const std::filesystem::path& path) {
  const catalog::OutputLabels& labels = outcome.labels[port];
  formats::Annotations annotations{.quantity = labels.quantity, .conditions = labels.conditions};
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

std::string title_of(const catalog::Entry& entry, std::size_t port) {
  return entry.nodes.empty() ? entry.name : entry.outputs[port].point();
}

std::optional<spectra::SignalResult> as_signal_result(const Outcome& outcome, std::size_t port, bool shows_axis) {
  const catalog::OutputLabels& labels = outcome.labels[port];
  const auto& [name, array] = outcome.results.outputs[port];
  const Input* const signal = signal_under(outcome, port, shows_axis);
  if (signal == nullptr && !labels.listing) return std::nullopt;
  return {{.program = title_of(outcome.entry, port),
           .port = name,
           .signal = signal != nullptr ? spectra::Signal(*signal) : spectra::Signal{.source = name},
           .result = array,
           .listing = listing_in(labels, outcome.results),
           .is_copy = labels.is_copy,
           .is_transformed = labels.is_transformed}};
}

void check_output(const catalog::Instance& instance, const PortFile& output) {
  if (!output.port || output.path == "-") return;
  const Program::Port port = instance.program.outputs()[*output.port];
  formats::check_writable(output.path, formats::is_plot(output.path) ? part_of(port.type) : port.type, port.rank);
}

runtime::FileLocation reserve_in(AtomicFile& packed, DType type, const Extents& extents) {
  const auto [file, start] = formats::leave_open(packed, type, extents);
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
  const bool shows_axis = formats::is_table(output.path) || formats::is_plot(output.path);
  if (const auto result = located({"cannot write " + output.path.string()},
                                  [&] { return as_signal_result(outcome, port, shows_axis); }))
    return write_signal(file, *result);
  formats::write_array(file, array, annotations_for(outcome, port, output.path));
}

std::optional<catalog::Listing<Buffer>> listing_in(const catalog::OutputLabels& labels, const Results& results) {
  if (!labels.listing) return std::nullopt;
  const auto& [signal, noun, columns, has_masses] = *labels.listing;
  return {{results.outputs[signal].second, noun, columns, has_masses}};
}

}  // namespace weft::driver
