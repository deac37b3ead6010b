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
#include "services/driver/spectra.hpp"

namespace weft::server {

// An entry depends on the settings' names but not on their values, so only the names are in the key.
catalog::Entry ProgramCache::entry(const std::string& program, const std::vector<std::string>& settings) {
  if (program.find('{') == std::string::npos) return programs::find_entry(program);
  std::vector<std::string> names;
  for (const std::string& setting : settings) names.push_back(setting.substr(0, setting.find('=')));
  return entries_.find_or(fingerprint(pack(program, names).head),
                          [&] { return programs::open_graph(graph::parse_graph(program, "the graph"), settings); });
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

driver::Input ProgramCache::input(const catalog::Port& port, const std::string& path) {
  return inputs_.find_or(pack(path, port.name, port.type, port.use == catalog::Use::signal).head, [&] {
    if (formats::holds_spectra(path)) {
      const bool is_mz = port.name == "mz" || port.alias == "mz";
      return driver::first_spectrum(path, {0, 1, false}).at(is_mz ? 1 : 0);
    }
    const catalog::Entry alone{.inputs = {port}};
    driver::Input input = driver::open_inputs(alone, {.inputs = {path}}).at(0);
    input.read_whole();
    return input;
  });
}

std::size_t find_port(std::span<const catalog::Port> ports, const std::string& name, std::string_view kind) {
  std::vector<std::string> names;
  for (const catalog::Port& port : ports) {
    if (port.name == name || (!name.empty() && port.alias == name)) return names.size();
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

Results run_entry(ProgramCache& cache, const catalog::Entry& entry, std::span<const driver::Input> inputs,
                  const std::vector<std::string>& settings, const Json& order) {
  catalog::Instance instance = catalog::instantiate(entry, driver::types_of(inputs), {entry.parameters, settings});
  for (std::size_t port = 0; port < inputs.size(); ++port)
    instance.parameters.emplace_back(entry.inputs[port].name, inputs[port].elements);
  const Executable executable = cache.executable(instance, order);
  cache.note(instance.program);
  return executable.run(instance.parameters);
}

}  // namespace weft::server
