#include "cli/run.hpp"

#include <fmt/format.h>

#include <deque>

#include "base/errors.hpp"
#include "cli/job.hpp"
#include "cli/port_files.hpp"
#include "cli/spectra.hpp"
#include "formats/formats.hpp"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;

struct Inputs {
  std::vector<Buffer> buffers;
  std::vector<catalog::Given> types;

  explicit Inputs(std::span<const fs::path> paths) {
    for (const fs::path& path : paths) {
      const Buffer& buffer = buffers.emplace_back(formats::read_array(path));
      types.push_back({buffer.dtype(), buffer.extents(), path.string()});
    }
  }
};

bool runs_on_spectra(const Job& job, std::span<const fs::path> inputs) {
  return job.entry().maps_spectra && formats::holds_spectra(inputs[0]);
}

formats::Annotations annotations_for(const catalog::Instance& instance, const Results& results) {
  if (!instance.grid_spacing) return {};
  const std::span<const double> origin = results[catalog::grid_origin].values<double>();
  return {formats::Grid{{origin[0], origin[1], origin[2]}, *instance.grid_spacing}};
}

void run_on_arrays(Job& job, std::span<const fs::path> paths, std::span<const PortFile> outputs,
                   std::deque<AtomicFile>& files) {
  const Inputs inputs(paths);
  const Compiled compiled = job.compile(inputs.types);
  const std::vector<Program::Port> ports = compiled.instance.program.outputs();
  for (const PortFile& output : outputs)
    formats::check_writable(output.path, ports[output.port].type, ports[output.port].rank);

  const Results results = job.run(compiled, inputs.buffers);
  for (const std::string& warning : results.warnings) print_warning(warning);
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    formats::write_array(files[k], results.outputs[outputs[k].port].second,
                         annotations_for(compiled.instance, results));
  }
}

std::string command_words(const Request& request) {
  std::string words = "weft run " + request.program;
  for (const std::string& setting : request.settings) words += " --set " + setting;
  return words;
}

}  // namespace

void run(const Request& request) {
  Job job(request);
  const std::vector<fs::path> inputs = match_inputs(job.entry(), request.inputs);
  const std::vector<PortFile> outputs = match_outputs(job.entry(), request.outputs);

  // Opened first, so that a folder that cannot be written is found before the work.
  std::deque<AtomicFile> files;
  for (const PortFile& output : outputs) files.emplace_back(output.path);
  if (!request.report.empty()) files.emplace_back(request.report);

  if (runs_on_spectra(job, inputs)) {
    if (outputs.size() > 1)
      refuse("the spectra of {} go to one output file, not {}", inputs[0].string(), outputs.size());
    run_on_spectra(job, inputs[0], files[0], command_words(request));
  } else {
    run_on_arrays(job, inputs, outputs, files);
  }
  if (!request.report.empty()) files.back().write(to_json(job.report()));
  for (AtomicFile& file : files) file.flush();
  for (AtomicFile& file : files) file.commit();
}

std::string explain(const Request& request, const std::string& form) {
  Job job(request);
  std::vector<catalog::Given> types;
  if (request.inputs.empty()) {
    for (const catalog::Port& port : job.entry().inputs) types.push_back(port.example);
  } else {
    const std::vector<fs::path> inputs = match_inputs(job.entry(), request.inputs);
    types = runs_on_spectra(job, inputs) ? std::vector{describe_spectra(inputs[0])} : Inputs(inputs).types;
  }
  return job.compile(types).executable.explain(form);
}

}  // namespace weft::cli
