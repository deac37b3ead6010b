// Cutting one rank's box of a kernel into launches: an interior that needs nothing from other ranks, and the rest.
#pragma once

#include "runtime/ranges/part_geometry.hpp"
#include "runtime/shards/sharding.hpp"

namespace weft::runtime {

/// Null if the kernel's stages do not allow the cuts.
ShardKernel::Variant* variant_for(const ir::Program& program, ShardKernel& kernel, const std::vector<int>& axes,
                                  const std::set<std::size_t>& clamped = {});

class PieceCutter {
 public:
  PieceCutter(const ir::Program& program, ShardKernel& kernel, ShardKernel::Variant& variant, const ir::Frame& frame);

  Piece piece_for(const Box& range) const;
  /// `at_hand` has, for each operand, the box that the rank has without waiting. A box that costs little is one piece.
  std::vector<Piece> cut(const Box& own, const std::vector<std::optional<Box>>& at_hand, bool is_cheap) const;

 private:
  using AtHand = std::vector<std::optional<Box>>;

  Piece piece_for(const Box& range, const Box& window) const;
  std::set<std::size_t> lacking(const Piece& piece, const AtHand& at_hand) const;
  std::optional<Box> interior_of(const Box& own, const AtHand& at_hand) const;
  std::optional<Piece> all_but_borders(const Box& own, const Box& interior, const AtHand& at_hand) const;
  std::vector<Box> ranges_of_reduction(const ir::Reduce& reduce, const Box& own, const Box& interior) const;
  Extents extents_of_array(ir::ArrayId array) const;

  const ir::Program& program_;
  ShardKernel& kernel_;
  ShardKernel::Variant& variant_;
  const std::vector<Cut>& cuts_;
  const ir::Frame& frame_;
  PartGeometry geometry_;
  bool is_map_;
};

}  // namespace weft::runtime
