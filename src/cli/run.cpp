#include "cli/run.hpp"

#include <algorithm>
#include <deque>

#include "api/handles.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/job.hpp"
#include "cli/outputs.hpp"
#include "cli/spectra.hpp"
#include "graph/entry.hpp"
#include "weft/source.hpp"

namespace weft::cli {
namespace {

std::vector<catalog::Given> types_of(std::span<const Input> inputs) {
  std::vector<catalog::Given> types;
  for (const Input& input : inputs) types.push_back(input.given());
  return types;
}

void run_on_arrays(Job& job, std::span<const Input> inputs, std::span<const PortFile> outputs,
                   std::deque<AtomicFile>& files) {
  const Compiled compiled = job.compile(types_of(inputs));
  for (const PortFile& output : outputs) check_output(job.entry(), compiled.instance.program, output);
  std::vector<Buffer> buffers;
  for (const Input& input : inputs) buffers.push_back(input.elements);
  const Results results = job.run(compiled, buffers);
  std::ranges::for_each(results.warnings, print_warning);
  for (std::size_t k = 0; k < outputs.size(); ++k) write_output(files[k], outputs[k], {job.entry(), inputs, results});
}

// Without files, ordinary ones.
std::vector<catalog::Given> types_for(const catalog::Entry& entry, const Request& request) {
  if (request.inputs.empty()) {
    std::vector<catalog::Given> types;
    for (const catalog::Port& port : entry.inputs) types.push_back(catalog::example_for(port));
    return types;
  }
  const auto spectra = file_of_spectra(entry, request);
  return spectra ? std::vector{first_profile(*spectra).given()} : types_of(read_inputs(entry, request));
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

void run(const Request& request) {
  Job job(request);
  const auto spectra = file_of_spectra(job.entry(), request);
  const std::vector<PortFile> outputs = match_outputs(job.entry(), request.outputs);

  // Opened first, so that a folder that cannot be written is found before the work.
  std::deque<AtomicFile> files;
  for (const PortFile& output : outputs) files.emplace_back(output.path);
  if (!request.report.empty()) files.emplace_back(request.report);

  if (spectra) {
    for (std::size_t k = 0; k < outputs.size(); ++k) run_on_spectra(job, request, *spectra, outputs[k], files[k]);
  } else {
    run_on_arrays(job, read_inputs(job.entry(), request), outputs, files);
  }

  if (!request.report.empty()) files.back().write(to_json(job.report()));
  commit_all(files);
}

std::string explain(const Request& request, const std::string& form) {
  if (graph::names_a_graph(request.program) && (form == "dot" || form == "graph")) {
    const graph::Graph graph = graph::read_graph(request.program);
    return form == "dot" ? graph::print_dot(graph) : graph.document;
  }
  const bool needs_no_device = form == "opencl" || form == "cuda" || form == "ptx";
  if (needs_no_device && request.device.empty()) return gpu_source(program_for(request), form);
  Job job(request);
  return job.compile(types_for(job.entry(), request)).executable.explain(form);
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
  const std::vector<SourceFile> sources =
      export_source(program_for(request), target, std::filesystem::path(request.program).stem().string());
  if (std::error_code error; !std::filesystem::create_directories(folder, error) && error)
    refuse("cannot make the folder {}: {}", folder.string(), error.message());
  std::deque<AtomicFile> files;
  for (const SourceFile& source : sources) files.emplace_back(folder / source.name).write(source.text);
  commit_all(files);
}

}  // namespace weft::cli
