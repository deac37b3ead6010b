// A catalog entry: a program with named ports and parameters, so that a run can be started from text.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "frontends/catalog/labels.hpp"
#include "frontends/catalog/ports.hpp"
#include "frontends/catalog/settings.hpp"
#include "weft/arguments.hpp"
#include "weft/program.hpp"

namespace weft::catalog {

/// What an entry's `build` may ask for. Numbers become run-time parameters, so other values need no new compile.
struct Context {
  const Settings& settings;
  std::vector<Argument>& parameters;  // Their values for this run.
  bool is_spectrum = false;           // Whether the input is a mass spectrum's intensities.
  std::string prefix{};               // It keeps apart the parameters of several entries in one program.

  template <Number T>
  Array parameter(const std::string& name, T value) const {
    parameters.emplace_back(prefix + name, value);
    return weft::parameter(prefix + name, value);
  }
  /// A setting as float64, or as int64.
  Array real(const std::string& name) const { return parameter(name, settings.number(name)); }
  Array whole(const std::string& name) const {
    return parameter(name, static_cast<std::int64_t>(settings.number(name)));
  }
};

struct Entry {
  std::string name;
  std::string summary;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Parameter> parameters;
  /// An array for each output port.
  std::function<std::vector<Labelled>(std::span<const Labelled> inputs, const Context&)> build;
  bool outputs_go_together = false;  // Whether the outputs make sense only together, in one archive.
  bool is_workflow = false;          // Whether it goes through whole files in several steps. Its `build` then refuses.
};

/// An output's Labels in a finished program. The arrays that they hold become extra outputs, after those of the ports.
struct OutputLabels {
  std::set<std::size_t> sources;
  bool is_copy = false;
  std::optional<Listing<std::size_t>> listing{};  // Its signal, and `grid`, are indices of such outputs.
  std::optional<std::size_t> grid{};
  std::string quantity{};
  bool has_lost_grid = false;
};

/// A program built for the inputs' types and for the settings that change its structure. It also accepts inputs of
/// other lengths.
struct Instance {
  Program program;
  std::vector<Argument> parameters;
  std::vector<OutputLabels> labels;  // For each output port.
};

Instance instantiate(const Entry& entry, std::span<const InputType> inputs, const Settings& settings);

}  // namespace weft::catalog
