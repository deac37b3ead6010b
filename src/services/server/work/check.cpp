#include <algorithm>

#include "base/dtype.hpp"
#include "services/driver/parts.hpp"
#include "services/server/work/describe.hpp"
#include "services/server/work/orders.hpp"

namespace weft::server {
namespace {

using Samples = std::vector<std::optional<driver::Sample>>;
using Formats = std::vector<std::string>;

// Files with no port's name go to the ports in order.
std::optional<std::string> file_for(const driver::Request& request, const catalog::Port& port, std::size_t place) {
  for (std::size_t k = 0; const std::string& word : request.inputs) {
    const auto [name, path] = driver::split_word(word);
    if (name.empty() ? k == place : port.is_called(name)) return path;
    ++k;
  }
  return std::nullopt;
}

bool is_run_on_each_spectrum(const catalog::Entry& entry, const Samples& samples, const std::set<std::size_t>& inputs) {
  const auto is_mz = [&](std::size_t port) { return entry.inputs[port].point() == "mz"; };
  return std::ssize(inputs) == 1 + std::ranges::count_if(inputs, is_mz) &&
         std::ranges::all_of(inputs, [&](std::size_t port) { return samples[port].value().spectrum.has_value(); });
}

Formats formats_of_spectra(const catalog::Inference::Point& point) {
  if (point.rank == 0) return {"csv", "tsv"};
  if (point.labels.listing && point.labels.listing->has_masses) return {"csv", "tsv", "mzML", "mgf", "svg"};
  if (point.labels.listing || is_complex(point.type)) return {"csv", "tsv", "svg"};
  return {"mzML", "mgf", "csv", "tsv", "svg"};
}

// What went in is likely to be wanted back, and NumPy's format holds anything.
std::string usual_format(const catalog::Inference::Point& point, const Samples& samples) {
  const auto comes_from = [&](const auto& holds) {
    return std::ranges::any_of(point.inputs, [&](std::size_t port) { return holds(samples[port].value().inputs[0]); });
  };
  if (point.labels.grid) return "dx";
  if (point.labels.listing ||
      comes_from([](const driver::Input& input) { return input.axis || formats::is_table(input.source); }))
    return "csv";
  return !is_float(point.type) && comes_from([](const driver::Input& input) { return input.is_picture; }) ? "png"
                                                                                                          : "npy";
}

// The usual one is first.
Formats formats_of_array(const catalog::Inference::Point& point, const Samples& samples) {
  Formats all{"npy", "csv", "tsv", "png", "jpg", "svg", "dx", "npz", "bin"};
  std::erase_if(all, [&](const std::string& format) {
    try {
      formats::check_writable("." + format, format == "svg" ? part_of(point.type) : point.type, point.rank);
      return format == "dx" && !point.labels.grid;
    } catch (const InputError&) {
      return true;
    }
  });
  std::ranges::stable_partition(
      all, [usual = usual_format(point, samples)](const std::string& each) { return each == usual; });
  return all;
}

Json describe_points(const catalog::Entry& entry, const Samples& samples, const driver::Request& request) {
  std::vector<std::optional<catalog::InputType>> types;
  for (const auto& sample : samples) types.push_back(sample ? std::optional(sample->inputs[0].given()) : std::nullopt);
  Json points = Json::object();
  for (const auto& [name, point] : catalog::infer(entry, types, {entry.parameters, request.settings}).points) {
    const bool is_of_spectra = is_run_on_each_spectrum(entry, samples, point.inputs);
    points[name] = {{"type", name_of(point.type)},
                    {"rank", point.rank},
                    {"formats", is_of_spectra ? formats_of_spectra(point) : formats_of_array(point, samples)}};
  }
  return points;
}

}  // namespace

Samples samples_so_far(ProgramCache& cache, const catalog::Entry& entry, const driver::Request& request,
                       std::vector<Diagnostic>& faults) {
  for (const std::string& word : request.inputs) {
    if (const std::string name = driver::split_word(word).first; !name.empty()) find_port(entry.inputs, name, "input");
  }
  Samples samples;
  for (const catalog::Port& port : entry.inputs) {
    const std::optional<std::string> file = file_for(request, port, samples.size());
    samples.emplace_back();
    if (!file) continue;
    catalog::Entry alone{.inputs = {port}, .outputs = {{}}};
    driver::Request own = driver::narrowed_to(alone, request);
    own.inputs = {*file};
    // Either half of a spectrum is read as one, whatever else the graph has of those names.
    if ((port.point() == "mz" || port.point() == "intensity") && formats::holds_spectra(*file))
      std::tie(alone.inputs[0].use, alone.inputs[0].alias) = std::pair(std::max(port.use, catalog::Use::values), "");
    try {
      samples.back() = cache.sample(alone, own);
    } catch (const InputError& error) {
      faults.push_back(
          {error.what(), entry.nodes.empty() ? std::nullopt : std::optional(graph::End::of(port.name).node)});
    }
  }
  return samples;
}

Json check(ProgramCache& cache, const Json& order) {
  std::vector<Diagnostic> faults;
  Json found = Json::object();
  try {
    const driver::Request request = request_in(order);
    const catalog::Entry entry = cache.entry(order.at("program"), request.settings);
    found = describe(entry);
    found["points"] = describe_points(entry, samples_so_far(cache, entry, request, faults), request);
  } catch (const InputError& error) {
    std::ranges::move(diagnostics_of(error), std::back_inserter(faults));
  }
  found.update({{"valid", faults.empty()}, {"diagnostics", Json::array()}});
  for (const Diagnostic& fault : faults) found["diagnostics"].push_back(describe(fault));
  return found;
}

}  // namespace weft::server
