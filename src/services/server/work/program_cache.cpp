#include "services/server/work/program_cache.hpp"

#include "api/handles.hpp"
#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/packet.hpp"
#include "base/text.hpp"
#include "ir/serialise.hpp"
#include "programs/catalog.hpp"
#include "services/driver/devices.hpp"
#include "services/driver/invocation.hpp"

namespace weft::server {

// An entry depends on the settings' names but not on their values, so only the names are in the key.
catalog::Entry ProgramCache::entry(const std::string& program, const std::vector<std::string>& settings,
                                   const std::optional<graph::End>& only) {
  if (program.find('{') == std::string::npos) return programs::find_entry(program);
  std::vector<std::string> names;
  for (const std::string& setting : settings) names.push_back(setting.substr(0, setting.find('=')));
  return entries_.find_or(fingerprint(pack(program, names, only ? only->name() : "").head), [&] {
    return programs::open_graph(graph::parse_graph(program, "the graph"), settings, only);
  });
}

std::vector<Device> ProgramCache::devices(const Json& order) {
  std::vector<Device> all;
  for (const std::string& name : driver::devices_named(order.value("device", "")))
    all.push_back(devices_.try_emplace(name, name).first->second);
  return all;
}

void ProgramCache::note(const Program& program) {
  has_run_unchecked_code = has_run_unchecked_code || driver::runs_as_written(program);
}

Executable ProgramCache::executable(const catalog::Instance& instance, const Json& order) {
  const std::vector<Device> all = devices(order);
  if (all.size() > 1) refuse("only a job or a stream can use several devices");
  ir::Program bare = api::Handles::of(instance.program);
  for (ir::Variable& variable : bare.variables) {
    if (std::ranges::count(instance.parameters, variable.name, &Argument::name) > 0) variable.default_value = 0;
  }
  return executables_.find_or(fingerprint(ir::serialise(bare)) + order.value("device", ""),
                              [&] { return compile(instance.program, all[0]); });
}

// An uploaded file never changes.
driver::Sample ProgramCache::sample(const catalog::Entry& entry, const driver::Request& request,
                                    driver::SpectrumSearch search) {
  std::string key = pack(request.inputs, request.columns, request.spectra, search.start, search.is_backwards).head;
  for (const catalog::Port& port : entry.inputs)
    key += pack(port.name, port.alias, port.type, port.use, port.width, port.shapes.size()).head;
  return samples_.find_or(key, [&] {
    driver::Sample sample = driver::sample_inputs(entry, request, search);
    std::ranges::for_each(sample.inputs, &driver::Input::read_whole);
    return sample;
  });
}

driver::Request request_in(const Json& order) {
  const auto words = [&](const char* key) { return order.value(key, std::vector<std::string>()); };
  return {.inputs = words("inputs"),
          .settings = words("settings"),
          .columns = words("columns"),
          .spectra = words("spectra"),
          .names = order.value("names", Json::object())};
}

std::size_t find_port(std::span<const catalog::Port> ports, const std::string& name, std::string_view kind) {
  std::vector<std::string> names;
  for (const catalog::Port& port : ports) {
    if (port.is_called(name)) return names.size();
    names.push_back(port.name);
  }
  refuse("{}", unknown_name(kind, name, names));
}

std::map<std::size_t, Buffer> arrays_by_port(const catalog::Entry& entry, const Bundle& order) {
  std::map<std::size_t, Buffer> arrays;
  for (const Buffer& array : order.arrays) {
    const std::string name = order.name_of(arrays.size());
    if (!arrays.emplace(find_port(entry.inputs, name, "input"), array).second) refuse("'{}' is given twice", name);
  }
  return arrays;
}

std::pair<Results, std::vector<catalog::OutputLabels>> run_entry(ProgramCache& cache, const catalog::Entry& entry,
                                                                 std::span<const driver::Input> inputs,
                                                                 const std::vector<std::string>& settings,
                                                                 const Json& order) {
  catalog::Instance instance = catalog::instantiate(entry, driver::types_of(inputs), {entry.parameters, settings});
  for (std::size_t port = 0; port < inputs.size(); ++port)
    instance.parameters.emplace_back(entry.inputs[port].name, inputs[port].elements);
  const Executable executable = cache.executable(instance, order);
  cache.note(instance.program);
  return {executable.run(instance.parameters), instance.labels};
}

}  // namespace weft::server
