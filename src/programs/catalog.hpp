// The standard programs by name, and graphs whose nodes may use them.
#pragma once

#include "frontends/catalog/entry.hpp"
#include "frontends/graph/graph.hpp"

namespace weft::programs {

/// In alphabetical order.
std::vector<catalog::Entry> entries();
/// Arithmetic, reductions, scans and sorts. They are used as the standard programs are.
std::vector<catalog::Entry> operations();
/// Among both. Throws InputError for an unknown name.
catalog::Entry find_entry(const std::string& name);

/// As `graph::as_entry`, with the standard programs and the default cache.
catalog::Entry open_graph(const graph::Graph& graph, std::span<const std::string> assignments,
                          const std::optional<graph::End>& only = {});

/// A standard program by its name, or a graph by its file's.
catalog::Entry open_program(const std::string& name, std::span<const std::string> assignments,
                            const std::optional<graph::End>& only = {});
bool names_a_graph(const std::string& name);

}  // namespace weft::programs
