// Turning a stage's loads into offsets, in global memory or in a tile.
//
// A tile of a staged array is a box around the group's own, taken round the array as on a torus: its place q holds
// element q modulo the extent. Every edge rule then leads to a place within the stage's reach.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "compiler/plan.hpp"
#include "ir/interpreter.hpp"

namespace weft::gpu {

/// Beside an element's position, a thread has its place in the stage's tile as `index` nodes from this one on.
constexpr std::size_t first_local_index = ir::max_rank;

class Addressing {
 public:
  /// `tile` is the size of the last stage's.
  Addressing(ir::Program& program, const compiler::Kernel& kernel, const ir::Point& tile);

  /// The extents of the stage's tile.
  ir::Point box_of(const compiler::Stage& stage) const;

  /// The values with each load's position as one offset. In the interior, no read passes an edge.
  std::vector<ir::Expr> flatten(const compiler::Stage& stage, std::span<const ir::Expr> values, bool in_interior);

  /// Where the element itself goes, in the stage's results.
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
