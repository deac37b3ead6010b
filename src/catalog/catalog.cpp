#include "catalog/catalog.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "catalog/entries/entries.hpp"

namespace weft::catalog {

Instance instantiate(const Entry& entry, std::span<const Given> inputs, const Settings& settings) {
  std::vector<Array> ports;
  std::vector<Array> arrays;
  for (const Port& port : entry.inputs) {
    const Given& given = inputs[ports.size()];
    ports.push_back(input(port.name, given.type, shape_for(port, given)));
    arrays.push_back(converted_for(port, ports.back(), given.source));
  }
  std::vector<Argument> parameters;
  std::vector<std::pair<std::string, Array>> outputs;
  for (const Array& result : entry.build(arrays, {settings, parameters, !inputs.empty() && inputs[0].is_spectrum}))
    outputs.emplace_back(outputs.size() < entry.outputs.size() ? entry.outputs[outputs.size()].name : "the note",
                         result);
  Program program(ports, outputs);
  const std::vector<Program::Port> used = program.parameters();
  std::erase_if(parameters,
                [&](const Argument& each) { return std::ranges::count(used, each.name, &Program::Port::name) == 0; });
  return {std::move(program), std::move(parameters)};
}

std::vector<Entry> entries() {
  return {blur_entry(), charge_map_entry(), compress_entry(), copy_entry(),  decompress_entry(), denoise_entry(),
          fft_entry(),  match_entry(),      nbody_entry(),    peaks_entry(), price_entry()};
}

Entry find_entry(const std::string& name) {
  std::vector<std::string> names;
  for (Entry& entry : entries()) {
    if (entry.name == name) return std::move(entry);
    names.push_back(entry.name);
  }
  refuse("{}", unknown_name("program", name, names));
}

}  // namespace weft::catalog
