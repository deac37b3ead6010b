// Joining the totals of a float reduction's ranges, each of which is a subtree of the tree in ir/reduction.hpp.
#pragma once

#include <vector>

#include "ir/reduction.hpp"
#include "runtime/ranges/range.hpp"

namespace weft::runtime {

/// The longest range from `begin` that is a whole subtree, ends by `end`, and has at most `wanted` items, or else one
/// leaf. `total` is the end of the axis, where a subtree may be cut short.
std::int64_t subtree_length(std::int64_t begin, std::int64_t end, std::int64_t total, std::int64_t wanted,
                            std::int64_t leaf);

class SubtreeJoiner {
 public:
  explicit SubtreeJoiner(ir::Reduction kind) : kind_(kind) {}

  /// Takes float64 totals, in the order of their ranges.
  void add(Range range, const Buffer& totals);
  /// Writes the final totals. Call it after the last range.
  void write(const Buffer& result);

 private:
  void join_last_two();

  ir::Reduction kind_;
  std::vector<std::pair<std::int64_t, std::vector<double>>> waiting_;  // Lengths, which descend, and totals.
};

}  // namespace weft::runtime
