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
///
/// With `only`, that point is the one output, and the nodes that it is not computed from are left out, with their
/// faults. The inputs are still read as the whole graph reads them.
catalog::Entry as_entry(const Graph& graph, std::span<const std::string> assignments, const Environment& environment,
                        const std::optional<End>& only = {});

}  // namespace weft::graph
