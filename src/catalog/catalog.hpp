// The standard programs by name, with their ports and parameters, for whatever starts a run from text.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "catalog/settings.hpp"
#include "weft/arguments.hpp"
#include "weft/program.hpp"

namespace weft::catalog {

/// What an input turned out to be.
struct Given {
  DType type;
  Extents extents;
  std::string source;  // For messages: its file.
  bool is_spectrum = false;
};

struct Port {
  std::string name;
  std::string help;
  Given example{};  // For an input, what to assume when there is no file.
};

/// A program made for the inputs' types and the settings that change its structure.
/// It takes inputs of other lengths as they are.
struct Instance {
  Program program;
  std::vector<Argument> parameters{};
  /// If the first output lies on a grid: its spacing. The output `grid_origin` then holds its origin.
  std::optional<double> grid_spacing{};
};

constexpr const char* grid_origin = "grid origin";

struct Entry {
  std::string name;
  std::string summary;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Parameter> parameters;
  /// Whether, given a file of spectra, it runs on each.
  bool maps_spectra;
  std::function<Instance(std::span<const Given>, const Settings&)> instantiate;
};

/// In alphabetical order.
std::vector<Entry> entries();

/// Throws InputError for an unknown name.
Entry find_entry(const std::string& name);

}  // namespace weft::catalog
