#include "driver/run.hpp"

#include <algorithm>
#include <deque>

#include "api/handles.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "driver/arrays.hpp"
#include "driver/spectra.hpp"
#include "graph/entry.hpp"
#include "weft/source.hpp"

namespace weft::driver {
namespace {

// Without files, ordinary ones.
std::vector<catalog::Given> types_for(const catalog::Entry& entry, const Request& request) {
  if (request.inputs.empty()) {
    std::vector<catalog::Given> types;
    for (const catalog::Port& port : entry.inputs) types.push_back(catalog::example_for(port));
    return types;
  }
  const auto spectra = file_of_spectra(entry, request);
  return spectra ? std::vector{first_profile(*spectra).given()} : types_of(open_inputs(entry, request, true));
}

Program program_for(const Request& request) {
  const catalog::Entry entry = graph::open_program(request.program, request.settings);
  return catalog::instantiate(entry, types_for(entry, request), {entry.parameters, request.settings}).program;
}

void commit_all(std::deque<AtomicFile>& files) {
  for (AtomicFile& file : files) file.flush();
  for (AtomicFile& file : files) file.commit();
}

}  // namespace

void run(const Request& request, std::optional<Site> site) {
  Invocation invocation(request, std::move(site));
  const auto spectra = file_of_spectra(invocation.entry(), request);
  const std::vector<PortFile> outputs = match_outputs(invocation.entry(), request.outputs);

  // Opened first, so that a folder that cannot be written is found before the work.
  std::deque<AtomicFile> files;
  for (const PortFile& output : outputs) files.emplace_back(output.path);
  AtomicFile* const report = request.report.empty() ? nullptr : &files.emplace_back(request.report);
  AtomicFile* const trace = request.trace.empty() ? nullptr : &files.emplace_back(request.trace);

  if (spectra) {
    for (std::size_t k = 0; k < outputs.size(); ++k) run_on_spectra(invocation, *spectra, outputs[k], files[k]);
  } else {
    run_on_arrays(invocation, outputs, files);
  }

  if (invocation.stop().stop_requested()) throw Cancelled();
  if (report != nullptr) report->write(to_json(invocation.report()));
  if (trace != nullptr) trace->write(to_trace(invocation.events(), invocation.report().workers));
  commit_all(files);
}

std::string explain(const Request& request, const std::string& form) {
  if (graph::names_a_graph(request.program) && (form == "dot" || form == "graph")) {
    const graph::Graph graph = graph::read_graph(request.program);
    return form == "dot" ? graph::print_dot(graph) : graph.document;
  }
  const bool needs_no_device = form == "opencl" || form == "cuda" || form == "ptx";
  if (needs_no_device && request.device.empty()) return gpu_source(program_for(request), form);
  Invocation invocation(request);
  Compiled compiled = invocation.describe(types_for(invocation.entry(), request));
  return invocation.compile_whole(compiled).explain(form);
}

std::string check(const Request& request) {
  const Program program = program_for(request);
  std::string text = request.program + " is valid.\n";
  for (const ir::Definition& definition : api::Handles::of(program).definitions) {
    if (const auto* native = std::get_if<ir::Native>(&definition.operation))
      text += native->reason + ", so it runs as written, on OpenCL.\n";
  }
  return text;
}

void export_program(const Request& request, const std::string& target, const std::filesystem::path& folder) {
  write_sources(export_source(program_for(request), target, std::filesystem::path(request.program).stem().string()),
                folder);
}

void write_sources(const std::vector<SourceFile>& sources, const std::filesystem::path& folder) {
  if (std::error_code error; !std::filesystem::create_directories(folder, error) && error)
    refuse("cannot make the folder {}: {}", folder.string(), error.message());
  std::deque<AtomicFile> files;
  for (const SourceFile& source : sources) files.emplace_back(folder / source.name).write(source.text);
  commit_all(files);
}

}  // namespace weft::driver
