// A preview is a run of the part of the graph that one point depends on. The driver reads its inputs and finds its
// axis.
#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/timed.hpp"
#include "services/driver/outputs.hpp"
#include "services/driver/parts.hpp"
#include "services/driver/spectrum_processor.hpp"
#include "services/server/work/orders.hpp"
#include "services/server/work/views.hpp"

namespace weft::server {
namespace {

using Signal = std::optional<spectra::SignalResult>;

constexpr std::int64_t max_size = 4096;
constexpr std::int64_t widest_point = 16;

std::string usual_view(const Buffer& array, const catalog::OutputLabels& labels) {
  const auto long_axes = std::ranges::count_if(array.extents(), [](std::int64_t extent) { return extent != 1; });
  const bool is_list = array.rank() == 2 && array.extents()[1] > 1 && array.extents()[1] <= widest_point;
  if (labels.listing || is_list || array.size() <= catalog::max_fixed_extent) return "table";
  return long_axes == 1 ? "line" : "image";
}

// As a file has it, without the column of the spectrum's number.
Json table_along(const spectra::SignalResult& output) {
  const Buffer rows = spectra::rows_of(output);
  const std::int64_t width = rows.extents()[1];
  std::vector<double> cells = rows.to_vector<double>();
  std::erase_if(cells, [k = std::int64_t{0}, width](double) mutable { return k++ % width == 0; });
  const std::vector<std::string>& own = output.signal.columns;
  std::vector<std::string> names =
      output.listing ? output.listing->columns : spectra::columns_for(output.result.dtype());
  if (!output.listing && names.size() == 1) names[0] = own.empty() ? "value" : own.back();
  names.insert(names.begin(), !output.signal.axis ? "index" : own.empty() ? "x" : own.front());
  return table_view(Buffer::copy_of(cells, {rows.extents()[0], width - 1}), names);
}

Json view_of(const driver::Outcome& outcome, const Signal& signal, const Json& order) {
  const Buffer& array = outcome.results.outputs[0].second;
  const catalog::OutputLabels& labels = outcome.labels[0];
  const std::int64_t size = std::clamp<std::int64_t>(order.value("size", 800), 1, max_size);
  std::string view = order.value("view", "auto");
  if (view == "auto") view = usual_view(array, labels);
  if (view == "line") return line_view(signal ? plot_of(*signal) : formats::Plot{.lines = {{"", array}}}, order, size);
  if (view == "table") {
    if (signal && (signal->listing || (signal->signal.axis && !signal->is_transformed))) return table_along(*signal);
    return table_view(array,
                      labels.is_copy ? outcome.inputs[*labels.sources.begin()].columns : std::vector<std::string>());
  }
  if (view != "image")
    refuse("{}", unknown_name("view", view, std::vector<std::string>{"auto", "image", "line", "table"}));
  const bool is_photograph = !labels.is_transformed && std::ranges::any_of(labels.sources, [&](std::size_t k) {
    return outcome.inputs[k].is_picture;
  });
  return image_view(array,
                    labels.grid     ? Subject::field
                    : is_photograph ? Subject::photograph
                                    : Subject::numbers,
                    order, size);
}

Json describe_spectrum(const spectra::Spectrum& spectrum) {
  Json json{{"index", spectrum.index}, {"id", spectrum.id}};
  if (spectrum.scan.ms_level) json["ms_level"] = *spectrum.scan.ms_level;
  if (spectrum.scan.retention_time) json["retention_time"] = *spectrum.scan.retention_time;
  return json;
}

}  // namespace

Json preview(ProgramCache& cache, const Json& order) {
  const std::string text = order.at("program");
  if (text.find('{') == std::string::npos) refuse("a preview needs a graph");
  const driver::Request whole = request_in(order);
  const catalog::Entry entry =
      cache.entry(text, whole.settings, graph::End{order.at("point").at(0), order.at("point").at(1)});
  const driver::Request request = driver::narrowed_to(entry, whole);
  const driver::Sample sample =
      cache.sample(entry, request, {order.value("spectrum", std::int64_t{0}), order.value("is_backwards", false)});
  double seconds = 0;
  const auto [results, labels] =
      timed(seconds, [&] { return run_entry(cache, entry, sample.inputs, request.settings, order); });
  const Buffer& array = results.outputs[0].second;
  if (sample.spectrum) {
    located({fmt::format("spectrum {}", sample.spectrum->index)},
            [&] { driver::check_result_of_spectrum(array, labels[0], sample.spectrum->intensity.size()); });
  }
  const driver::Outcome outcome{entry, labels, sample.inputs, results};
  Signal signal = driver::as_signal_result(outcome, 0, true);
  if (signal && sample.spectrum) signal->is_centroid = sample.spectrum->centroid;
  Json reply = view_of(outcome, signal, order);
  reply.update({{"type", name_of(array.dtype())},
                {"shape", array.extents()},
                {"seconds", seconds},
                {"warnings", results.warnings}});
  for (const driver::Input& input : sample.inputs)
    std::ranges::copy(input.warnings, std::back_inserter(reply["warnings"]));
  if (sample.spectrum && formats::holds_spectra(sample.inputs[0].source))
    reply["spectrum"] = describe_spectrum(*sample.spectrum);
  return reply;
}

}  // namespace weft::server
