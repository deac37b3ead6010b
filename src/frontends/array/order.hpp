// In which order, and in which arm of which branch, the nodes are lowered.
#pragma once

#include <unordered_map>

#include "frontends/array/node.hpp"

namespace weft::lazy {

/// The same nodes, still each after its dependencies. If there is an update among them, updates, loops and branches
/// come as late as they can. Whatever reads an array then does so before it is updated, which can be done in place.
std::vector<const Node*> with_updates_last(std::vector<const Node*> order);

/// One of the two arms of a Branching.
using Arm = std::pair<const Node*, std::size_t>;

/// For each node that only one arm needs, the innermost such arm. The node is computed, and checked, only in there.
std::unordered_map<const Node*, Arm> find_arms(std::span<const Node* const> order, std::span<const Array> roots);

}  // namespace weft::lazy
