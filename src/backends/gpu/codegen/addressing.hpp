// Turning a stage's loads into offsets, in global memory or in a tile.
//
// A staged array's tile is a box around the work-group's own tile, wrapped round the array as on a torus: position q
// holds element q modulo the extent. Every edge rule then leads to a position within the stage's halo.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "compiler/plan.hpp"
#include "ir/interpreter.hpp"

namespace weft::gpu {

/// `index` nodes from this number on give an element's position within the stage's tile, not within the array.
constexpr std::size_t first_local_index = ir::max_rank;

class Addressing {
 public:
  /// `tile` is the size of the last stage's tile.
  Addressing(ir::Program& program, const compiler::Kernel& kernel, const ir::Point& tile);

  /// The extents of the stage's tile.
  ir::Point box_of(const compiler::Stage& stage) const;

  /// Rewrites each load's position as one flat offset. With `in_interior`, no read crosses an edge.
  std::vector<ir::Expr> flatten(const compiler::Stage& stage, std::span<const ir::Expr> values, bool in_interior);

  /// The offset at which the element is stored in the stage's results.
  ir::Expr own_offset(const compiler::Stage& stage);

  /// Whether the element is in the stage, and none of its reads passes an edge.
  ir::Expr is_interior(const compiler::Stage& stage);

 private:
  ir::Expr from_tile(const compiler::Stage& reader, const ir::Node& load, std::vector<ir::Expr> position,
                     bool in_interior);
  ir::Shape tile_shape(const compiler::Stage& stage);

  ir::Program& program_;
  ir::Graph& graph_;
  const compiler::Kernel& kernel_;
  ir::Point tile_;
  std::map<ir::ArrayId, const compiler::Stage*> producers_;
};

}  // namespace weft::gpu
