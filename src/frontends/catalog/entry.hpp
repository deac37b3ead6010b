// A catalog entry: a program with named ports and parameters, so that a run can be started from text.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "frontends/catalog/labels.hpp"
#include "frontends/catalog/ports.hpp"
#include "frontends/catalog/settings.hpp"
#include "weft/arguments.hpp"
#include "weft/program.hpp"

namespace weft::catalog {

/// What can be told of a graph while some of its inputs have no file.
struct Inference {
  struct Point {
    DType type;
    int rank;
    Labels labels;
    std::set<std::size_t> inputs;  // All that it depends on.
  };

  std::set<std::size_t> missing;        // Those inputs. They are given an example.
  std::set<std::size_t> open;           // Those of them whose example may have another shape than their file will.
  std::map<std::string, Point> points;  // Each node's outputs, as ID.POINT, unless they depend on a missing input.
};

/// What an entry's `build` may ask for. Numbers become run-time parameters, so other values need no new compile.
struct Context {
  const Settings& settings;
  std::vector<Argument>& parameters;        // Their values for this run.
  std::string prefix{};                     // It keeps apart the parameters of several entries in one program.
  Inference* inference = nullptr;           // If it is set, a graph fills it, and need not give its outputs.
  std::map<std::string, Array> computed{};  // float64 numbers that `real` gives in place of those settings.

  template <Number T>
  Array parameter(const std::string& name, T value) const {
    parameters.emplace_back(prefix + name, value);
    return weft::parameter(prefix + name, value);
  }
  /// A setting as float64, or as int64.
  Array real(const std::string& name) const {
    return computed.contains(name) ? computed.at(name) : parameter(name, settings.number(name));
  }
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
  std::vector<std::string> nodes{};  // Of a graph: each with its settings and its sources, as a record of a run.
  std::vector<std::string> unlifted{};  // Why each body that runs as written does so.
};

/// An output's Labels in a finished program. The arrays that they hold become extra outputs, after those of the ports.
struct OutputLabels {
  std::set<std::size_t> sources;
  bool is_copy = false;
  std::optional<Listing<std::size_t>> listing{};  // Its signal, and `grid`, are indices of such outputs.
  std::optional<std::size_t> grid{};
  std::string quantity{};
  std::string conditions{};
  bool has_lost_grid = false;
  bool is_transformed = false;
};

/// A program built for the inputs' types and for the settings that change its structure. It also accepts inputs of
/// other lengths.
struct Instance {
  Program program;
  std::vector<Argument> parameters;
  std::vector<OutputLabels> labels;  // For each output port.
};

Instance instantiate(const Entry& entry, std::span<const InputType> inputs, const Settings& settings);

/// Throws the faults that `instantiate` would, but for those that may be due to an example's shape.
Inference infer(const Entry& entry, std::span<const std::optional<InputType>> inputs, const Settings& settings);

}  // namespace weft::catalog
