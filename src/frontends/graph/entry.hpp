// A graph as one program, whose ports are the nodes' inputs and outputs that no arrow connects.
#pragma once

#include <span>
#include <string>

#include "frontends/catalog/entry.hpp"
#include "frontends/graph/graph.hpp"

namespace weft::graph {

/// What a graph's nodes are made from, beside the file itself.
struct Environment {
  /// The standard program that a `use` node names. Throws InputError for an unknown name.
  std::function<catalog::Entry(const std::string& name)> find_program;
  /// Holds the OpenCL C bodies that were already lifted to IR.
  KernelCache cache;
};

/// Lifts the bodies. `assignments` (ID.NAME=VALUE) tell which constants are set, and so need no port.
catalog::Entry as_entry(const Graph& graph, std::span<const std::string> assignments, const Environment& environment);

}  // namespace weft::graph
