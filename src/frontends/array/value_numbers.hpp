// Value numbering: which nodes are the same expression, however often it was written.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "frontends/array/node.hpp"

namespace weft::lazy {

/// Nodes that apply one operation to equal operands get one number, as do a + b and b + a. A few that differ may share
/// a number too, such as two scans of one array, so a number may guide a choice but cannot stand for the value.
class ValueNumbers {
 public:
  /// `order` has each node after its dependencies.
  ValueNumbers(std::span<const Node* const> order, std::span<const Array> roots);

  /// Numbers rise in the order of first appearance.
  std::size_t of(const Node& node) const { return numbers_.at(&node); }
  /// How often the value is a root, or an operand of a distinct value.
  int uses_of(const Node& node) const { return uses_[of(node)]; }

 private:
  std::unordered_map<const Node*, std::size_t> numbers_;
  std::vector<int> uses_;
};

}  // namespace weft::lazy
