#include "services/driver/parts.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "programs/catalog.hpp"
#include "services/driver/inputs.hpp"
#include "services/driver/port_files.hpp"
#include "spectra/files.hpp"

namespace weft::driver {
namespace {

namespace fs = std::filesystem;

bool needs_parts(const catalog::Entry& entry, const Request& request) {
  if (entry.nodes.empty() || entry.outputs.size() < 2 || file_of_spectra(entry, request)) return false;
  const bool writes_spectra = std::ranges::any_of(files_in(request.outputs), formats::holds_spectra);
  const auto chosen = match_options(entry, request.spectra, "--spectrum");
  for (std::size_t port = 0; const fs::path& path : match_inputs(entry, request.inputs)) {
    if (!chosen.contains(port++) && formats::holds_spectra(path) &&
        (writes_spectra || spectra::has_several_spectra(path)))
      return true;
  }
  return false;
}

// A part has other aliases and places for its ports.
Request with_full_names(const catalog::Entry& entry, Request request) {
  const std::vector<fs::path> paths = match_inputs(entry, request.inputs);
  request.inputs.clear();
  for (const catalog::Port& port : entry.inputs)
    request.inputs.push_back(port.name + "=" + paths[request.inputs.size()].string());
  for (const auto& [words, option] :
       {std::pair(&request.columns, "--columns"), {&request.layouts, "--layout"}, {&request.spectra, "--spectrum"}}) {
    for (const auto& [port, value] : match_options(entry, std::exchange(*words, {}), option))
      words->push_back(entry.inputs[port].name + "=" + value);
  }
  return request;
}

}  // namespace

catalog::Entry open_entry(const Request& request) {
  return programs::open_program(request.program, request.settings,
                                request.part.empty() ? std::nullopt : std::optional(graph::End::of(request.part)));
}

Request narrowed_to(const catalog::Entry& part, Request request) {
  std::erase_if(request.settings, [&](const std::string& setting) {
    return parameters_called(part.parameters, setting.substr(0, setting.find('='))).empty();
  });
  for (std::vector<std::string>* const words :
       {&request.inputs, &request.columns, &request.layouts, &request.spectra}) {
    std::erase_if(*words, [&](const std::string& word) {
      const std::string name = split_word(word).first;
      return !name.empty() &&
             std::ranges::none_of(part.inputs, [&](const catalog::Port& port) { return port.is_called(name); });
    });
  }
  return request;
}

std::vector<Request> parts_of(const catalog::Entry& entry, const Request& request) {
  std::vector<Request> parts;
  if (!needs_parts(entry, request)) return parts;
  if (!request.checkpoint.empty()) refuse("--checkpoint takes a graph of one output, where an input holds spectra");
  const Request named = with_full_names(entry, request);
  const std::vector<PortFile> outputs = match_outputs(entry, request.outputs);
  for (const PortFile& output : outputs) {
    if (!output.port)
      refuse("{} cannot hold the results of many spectra; give each output a file", output.path.string());
    Request part = named;
    part.part = entry.outputs[*output.port].name;
    part.outputs = {part.part + "=" + output.path.string()};
    if (request.on_progress) {
      part.on_progress = [report = request.on_progress, done = parts.size(), all = outputs.size()](double share) {
        report((static_cast<double>(done) + share) / static_cast<double>(all));
      };
    }
    parts.push_back(narrowed_to(open_entry(part), part));
  }
  return parts;
}

}  // namespace weft::driver
