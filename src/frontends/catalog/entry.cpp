#include "frontends/catalog/entry.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace weft::catalog {

namespace {

using NamedArrays = std::vector<std::pair<std::string, Array>>;

// Appends the arrays that the labels hold to the program's outputs, and returns labels that refer to them by index.
OutputLabels publish(const Labelled& result, NamedArrays& outputs) {
  const auto add = [&](const Array& note) {
    outputs.emplace_back(outputs.size() == 1 ? "the note" : fmt::format("note {}", outputs.size()), note);
    return outputs.size() - 1;
  };
  const Labels& labels = result.labels;
  OutputLabels published{labels.sources, labels.is_copy};
  if (const auto& listing = labels.listing)
    published.listing = {add(listing->signal), listing->noun, listing->columns, listing->has_masses};
  if (labels.grid && result.rank() == 3) {
    published.grid = add(placement_of(result, *labels.grid));
    published.quantity =
        (labels.grid->is_derived ? "values in unknown units, computed from " : "") + labels.grid->quantity;
  }
  return published;
}

}  // namespace

Instance instantiate(const Entry& entry, std::span<const InputType> inputs, const Settings& settings) {
  std::vector<Array> ports;
  std::vector<Labelled> arrays;
  for (const Port& port : entry.inputs) {
    const InputType& given = inputs[ports.size()];
    ports.push_back(input(port.name, given.type, shape_for(port, given)));
    arrays.emplace_back(converted_for(port, ports.back(), given.source), Labels{{arrays.size()}, true});
  }
  std::vector<Argument> parameters;
  const std::vector<Labelled> results =
      entry.build(arrays, {settings, parameters, !inputs.empty() && inputs[0].is_spectrum});
  NamedArrays outputs;
  for (const Port& port : entry.outputs) outputs.emplace_back(port.name, results[outputs.size()]);
  std::vector<OutputLabels> labels;
  for (const Labelled& result : results) labels.push_back(publish(result, outputs));
  Program program(ports, outputs);
  const std::vector<Program::Port> used = program.parameters();
  std::erase_if(parameters,
                [&](const Argument& each) { return std::ranges::count(used, each.name, &Program::Port::name) == 0; });
  return {std::move(program), std::move(parameters), std::move(labels)};
}

}  // namespace weft::catalog
