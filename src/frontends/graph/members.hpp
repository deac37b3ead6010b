// A graph's nodes as catalog entries, and how each uses its inputs in view of the nodes after it.
#pragma once

#include <set>

#include "base/diagnostic.hpp"
#include "frontends/graph/entry.hpp"

namespace weft::graph {

struct Member {
  Node node;
  catalog::Entry entry;

  std::string prefix() const { return std::to_string(node.id) + "."; }
  /// For `located`.
  Diagnostic place() const { return {node.label(), node.id}; }
};

/// In the graph's order: all nodes, or else `last` and those that it is computed from.
std::vector<Member> members_of(const Graph& graph, std::span<const std::string> assignments,
                               const Environment& environment, std::optional<std::int64_t> last);

}  // namespace weft::graph
