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
  OutputLabels published{.sources = labels.sources, .is_copy = labels.is_copy, .is_transformed = labels.is_transformed};
  if (const auto& listing = labels.listing)
    published.listing = {add(listing->signal), listing->noun, listing->columns, listing->has_masses};
  if (labels.grid && result.rank() == 3) {
    published.grid = add(placement_of(result, *labels.grid));
    published.quantity =
        (labels.grid->is_derived ? "values in unknown units, computed from " : "") + labels.grid->quantity;
    published.conditions = labels.grid->conditions;
  }
  return published;
}

// Adds the program's input to `ports`, and gives it as the entry takes it.
Labelled add_input(const Port& port, const InputType& given, std::vector<Array>& ports) {
  ports.push_back(input(port.name, given.type, shape_for(port, given)));
  return {converted_for(port, ports.back(), given.source),
          {.sources = {ports.size() - 1}, .is_copy = true, .is_spectrum = given.is_spectrum}};
}

}  // namespace

Inference infer(const Entry& entry, std::span<const std::optional<InputType>> inputs, const Settings& settings) {
  Inference inference;
  std::vector<Array> ports;
  std::vector<Labelled> arrays;
  for (const Port& port : entry.inputs) {
    const std::optional<InputType>& given = inputs[ports.size()];
    if (!given) inference.missing.insert(ports.size());
    if (!given && port.shapes.size() != 1 && !port.is_flattened) inference.open.insert(ports.size());
    arrays.push_back(add_input(port, given.value_or(example_for(port)), ports));
  }
  std::vector<Argument> parameters;
  entry.build(arrays, {.settings = settings, .parameters = parameters, .inference = &inference});
  return inference;
}

Instance instantiate(const Entry& entry, std::span<const InputType> inputs, const Settings& settings) {
  std::vector<Array> ports;
  std::vector<Labelled> arrays;
  for (const Port& port : entry.inputs) arrays.push_back(add_input(port, inputs[ports.size()], ports));
  std::vector<Argument> parameters;
  const std::vector<Labelled> results = entry.build(arrays, {settings, parameters});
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
