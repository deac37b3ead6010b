#include "services/driver/run.hpp"

#include <algorithm>
#include <cstdio>
#include <deque>

#include "api/handles.hpp"
#include "backends/fpga/design/describe.hpp"
#include "backends/fpga/design/settings.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "compiler/explain.hpp"
#include "compiler/planner.hpp"
#include "formats/paths.hpp"
#include "programs/catalog.hpp"
#include "runtime/autonomous.hpp"
#include "runtime/ranges/explain.hpp"
#include "runtime/shards/explain.hpp"
#include "services/driver/arrays.hpp"
#include "services/driver/distinct_files.hpp"
#include "services/driver/each_file.hpp"
#include "services/driver/parts.hpp"
#include "services/driver/spectra.hpp"
#include "services/driver/workflows.hpp"
#include "weft/source.hpp"

namespace weft::driver {
namespace {

// The inputs' types, from the request's files or else from each port's example.
std::vector<catalog::InputType> types_for(const catalog::Entry& entry, const Request& request) {
  if (request.inputs.empty()) {
    std::vector<catalog::InputType> types;
    for (const catalog::Port& port : entry.inputs) types.push_back(catalog::example_for(port));
    return types;
  }
  return types_of(sample_inputs(entry, request).inputs);
}

Program program_for(const Request& request) {
  const catalog::Entry entry = open_entry(request);
  return catalog::instantiate(entry, types_for(entry, request), {entry.parameters, request.settings}).program;
}

std::string explain_on_ranks(const Request& request) {
  const catalog::Entry entry = open_entry(request);
  if (request.inputs.empty() && !entry.inputs.empty())
    refuse("--ranks needs the input files, whose sizes decide the shards");
  const std::vector<catalog::InputType> types = types_for(entry, request);
  const catalog::Instance instance = catalog::instantiate(entry, types, {entry.parameters, request.settings});
  std::vector<Argument> arguments = instance.parameters;
  for (std::size_t port = 0; const catalog::InputType& given : types)
    arguments.emplace_back(entry.inputs[port++].name, runtime::placeholder(given.type, given.extents));
  return runtime::explain(api::Handles::of(instance.program), {request.ranks}, arguments);
}

// The same text as `Executable::explain`, without building the simulation.
std::string explain_for_fpga(const Program& program, const std::string& form, int ring) {
  const fpga::Settings settings = fpga::read_settings(ring);
  const compiler::Plan plan = compiler::make_plan(api::Handles::of(program), fpga::machine());
  const fpga::Design design = make_design(plan, settings.chip);
  return form == "verilog" ? list_verilog(design)
                           : compiler::print(plan) + runtime::explain(plan) + describe(design, settings.links);
}

// The files, if there are any, are what the test bench runs on.
std::vector<SourceFile> export_for_fpga(const Request& request, const std::string& name, FpgaOptions options) {
  const catalog::Entry entry = open_entry(request);
  if (request.inputs.empty() || file_of_spectra(entry, request))
    return export_fpga(program_for(request), name, options);
  std::vector<Input> inputs = open_inputs(entry, request);
  std::ranges::for_each(inputs, &Input::read_whole);
  for (std::size_t port = 0; port < inputs.size(); ++port)
    options.sample.emplace_back(entry.inputs[port].name, inputs[port].elements);
  return export_fpga(catalog::instantiate(entry, types_of(inputs), {entry.parameters, request.settings}).program, name,
                     options);
}

// The files of --report and --trace. They are opened first, so that a folder that cannot be written is found before the
// work.
class Records {
 public:
  Records(const Request& request, std::deque<AtomicFile>& files)
      : report_(request.report.empty() ? nullptr : &files.emplace_back(request.report)),
        trace_(request.trace.empty() ? nullptr : &files.emplace_back(request.trace)) {}

  void write(const Invocation& invocation) const {
    if (report_ != nullptr) report_->write(to_json(invocation.report()));
    if (trace_ != nullptr) trace_->write(to_trace(invocation.events(), invocation.report().workers));
  }

 private:
  AtomicFile* report_;
  AtomicFile* trace_;
};

void compute(Invocation& invocation, const OutputFiles& files) {
  const Request& request = invocation.request();
  const auto spectra = file_of_spectra(invocation.entry(), request);
  const std::vector<PortFile> outputs = match_outputs(invocation.entry(), request.outputs);
  if (!spectra) return run_on_arrays(invocation, outputs, files);
  if (!request.snapshots.empty()) refuse("--snapshot does not apply to the spectra of {}", spectra->string());
  for (std::size_t k = 0; k < outputs.size(); ++k) run_on_spectra(invocation, *spectra, outputs[k], files[k]);
}

// `current` is the invocation's request, which becomes each part's in turn.
void run_once(Invocation& invocation, Request& current) {
  std::vector<std::filesystem::path> paths;
  for (const PortFile& output : match_outputs(invocation.entry(), current.outputs)) paths.push_back(output.path);
  expect_distinct_files(current, match_inputs(invocation.entry(), current.inputs), paths);
  std::deque<AtomicFile> files = formats::open_outputs(paths);
  const Records records(current, files);

  const std::vector<Request> parts = parts_of(invocation.entry(), current);
  if (parts.empty()) compute(invocation, files.begin());
  for (std::size_t k = 0; k < parts.size(); ++k) {
    current = parts[k];
    invocation.reopen();
    compute(invocation, files.begin() + static_cast<std::ptrdiff_t>(k));
  }

  if (invocation.stop().stop_requested()) throw Cancelled();
  records.write(invocation);
  commit_all(files);
}

// `current` is the invocation's request, which becomes each file's in turn.
void run_on_each_file(Invocation& invocation, Request& current) {
  const Request all = current;
  const catalog::Entry entry = invocation.entry();
  if (entry.inputs.size() != 1 && !spectrum_ports(entry))
    refuse("{{}} in an output's name is for a program of one input, and {} has {}", entry.name, entry.inputs.size());
  expect_distinct_files(all, files_in(all.inputs), {});
  std::deque<AtomicFile> files;
  const Records records(all, files);
  invocation.remembers_executables = true;
  for_each_file(all, [&](const Request& own) {
    if (!std::exchange(current, own).part.empty()) invocation.reopen();
    run_once(invocation, current);
  });
  records.write(invocation);
  commit_all(files);
}

}  // namespace

void run(const Request& request, std::optional<RemoteTarget> target) {
  if (!programs::names_a_graph(request.program)) {
    if (const catalog::Entry entry = programs::find_entry(request.program); entry.is_workflow)
      return run_workflow(entry, request, std::move(target));
  }
  Request current = request;
  Invocation invocation(current, std::move(target));
  is_for_each_file(request) ? run_on_each_file(invocation, current) : run_once(invocation, current);
  if (request.profile) std::fputs(invocation.profile().print().c_str(), stderr);
}

bool needs_no_device(const std::string& form) {
  return form == "opencl" || form == "cuda" || form == "ptx" || form == "verilog";
}

std::string source_of(const Program& program, const std::string& form) {
  if (form != "verilog") return gpu_source(program, form);
  return explain_for_fpga(program, form, 1);
}

std::string explain(const Request& request, const std::string& form) {
  if (programs::names_a_graph(request.program) && (form == "dot" || form == "graph")) {
    const graph::Graph graph = graph::read_graph(request.program);
    return form == "dot" ? graph::print_dot(graph) : graph.document;
  }
  if (request.ranks > 0) {
    if (form != "plan") refuse("--ranks goes only with the plan, and not with --emit {}", form);
    return explain_on_ranks(request);
  }
  const bool is_for_fpga = request.device.starts_with("fpga-sim") && runtime::split_devices(request.device).size() == 1;
  if (is_for_fpga && (form == "plan" || form == "verilog"))
    return explain_for_fpga(program_for(request), form, runtime::count_linked(request.device));
  if (request.device.empty() && needs_no_device(form)) return source_of(program_for(request), form);
  Invocation invocation(request);
  Compiled compiled = invocation.describe(types_for(invocation.entry(), request));
  return invocation.compile_whole(compiled).explain(form);
}

std::string check(const Request& request) {
  const catalog::Entry entry = open_entry(request);
  const catalog::Settings settings(entry.parameters, request.settings);
  if (request.inputs.empty() && !entry.nodes.empty() && !entry.inputs.empty()) {
    catalog::infer(entry, std::vector<std::optional<catalog::InputType>>(entry.inputs.size()), settings);
  } else {
    Request all = request;
    for (const catalog::Port& port : entry.outputs) all.outputs.push_back(port.name + "=unwritten.csv");
    const std::vector<Request> parts = parts_of(entry, all);
    std::ranges::for_each(parts.empty() ? std::vector{request} : parts, program_for);
  }
  std::string text = request.program + " is valid.\n";
  for (const std::string& reason : entry.unlifted) text += reason + ", so it runs as written, on OpenCL or CUDA.\n";
  return text;
}

void export_program(const Request& request, const std::string& target, const FpgaOptions& options,
                    const std::filesystem::path& folder) {
  const std::string name = std::filesystem::path(request.program).stem().string();
  write_sources(
      target == "fpga" ? export_for_fpga(request, name, options) : export_source(program_for(request), target, name),
      folder);
}

void write_sources(const std::vector<SourceFile>& sources, const std::filesystem::path& folder) {
  std::deque<AtomicFile> files;
  for (const SourceFile& source : sources) {
    const std::filesystem::path file = folder / source.name;
    if (std::error_code error; !std::filesystem::create_directories(file.parent_path(), error) && error)
      refuse("cannot make the folder {}: {}", file.parent_path().string(), error.message());
    files.emplace_back(file).write(source.text);
  }
  commit_all(files);
}

}  // namespace weft::driver
