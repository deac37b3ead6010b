// The standard programs by name, with their ports and parameters, for whatever starts a run from text.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "catalog/ports.hpp"
#include "catalog/settings.hpp"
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

/// How a program's result relates to its input, which decides what becomes of spectra and tables.
enum class Role : std::uint8_t {
  other,
  copy,     // The same elements.
  filter,   // Takes a signal, and gives a number for each of its points.
  picker,   // Takes a signal, and gives [M, 3] peaks. Its note is the signal in which they were found.
  sampler,  // Gives a volume. Its note is float64 [4]: the grid's origin and spacing.
  packer,   // Gives arrays that mean something only together.
};

struct Entry {
  std::string name;
  std::string summary;
  Role role;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Parameter> parameters;
  /// An array for each output port, and then the note if the role has one.
  std::function<std::vector<Array>(std::span<const Array> inputs, const Context&)> build;
};

/// A program made for the inputs' types and the settings that change its structure.
/// It takes inputs of other lengths as they are.
struct Instance {
  Program program;
  std::vector<Argument> parameters;
};

Instance instantiate(const Entry& entry, std::span<const Given> inputs, const Settings& settings);

/// In alphabetical order.
std::vector<Entry> entries();
/// Throws InputError for an unknown name.
Entry find_entry(const std::string& name);

}  // namespace weft::catalog
