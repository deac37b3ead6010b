// A graph as one program, whose ports are the points that have no arrow.
#pragma once

#include <span>
#include <string>

#include "catalog/catalog.hpp"
#include "graph/graph.hpp"

namespace weft::graph {

/// Lifts the bodies. `assignments` (ID.NAME=VALUE) tell which constants are set, and so need no port.
catalog::Entry as_entry(const Graph& graph, std::span<const std::string> assignments);

/// A standard program by its name, or a graph by its file's.
catalog::Entry open_program(const std::string& name, std::span<const std::string> assignments);
bool names_a_graph(const std::string& name);

}  // namespace weft::graph
