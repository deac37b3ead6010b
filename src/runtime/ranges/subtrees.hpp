// Joining the totals of a reduction's ranges, each of which is a subtree of the tree in ir/reduction.hpp.
#pragma once

#include <span>
#include <vector>

#include "ir/reduction.hpp"
#include "runtime/ranges/range.hpp"

namespace weft::runtime {

/// The longest range from `begin` that is a whole subtree, ends by `end`, and has at most `wanted` items, or else one
/// leaf. `total` is the end of the axis, where a subtree may be cut short.
std::int64_t subtree_length(std::int64_t begin, std::int64_t end, std::int64_t total, std::int64_t wanted,
                            std::int64_t leaf);

/// The totals of the fewest subtrees that cover a range, for `width` reductions side by side.
class SubtreeJoiner {
 public:
  SubtreeJoiner(ir::Reduction kind, DType type, std::size_t width) : kind_(kind), type_(type), width_(width) {}

  /// The range follows the last one.
  void add(Range range, std::span<const ir::Bits> totals);
  /// Of a reduction, once the ranges cover the whole axis. It leaves one range.
  std::span<const ir::Bits> total();
  /// What a scan adds to the leaf after the ranges, which must begin at 0.
  void write_prefix(std::span<ir::Bits> prefix) const;

  /// As words to send to another rank. There must be room for all subtrees.
  static std::size_t words_for(std::size_t subtrees, std::size_t width) { return subtrees * (2 + width); }
  void store(std::span<ir::Bits> words) const;
  void add_stored(std::span<const ir::Bits> words);

 private:
  void join_last_two();
  void join_into(std::span<ir::Bits> earlier, const ir::Bits* later) const;

  ir::Reduction kind_;
  DType type_;
  std::size_t width_;
  std::vector<Range> ranges_;
  std::vector<ir::Bits> totals_;  // [ranges, width]
};

/// The words of an array of 8-byte elements.
inline std::span<ir::Bits> words_of(std::byte* data, std::size_t count) {
  return {reinterpret_cast<ir::Bits*>(data), count};
}

/// Writes float64 totals as the elements of a reduction's result.
void write_totals(std::span<const ir::Bits> totals, DType type, std::byte* result);

}  // namespace weft::runtime
