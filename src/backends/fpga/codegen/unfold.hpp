// A chain as expressions of the position of its scan: one for each lane, and for each place on the short axes.
#pragma once

#include <unordered_map>
#include <vector>

#include "backends/fpga/codegen/chain.hpp"
#include "backends/fpga/codegen/core.hpp"

namespace weft::fpga {

/// A value that the pipeline had some positions earlier on each axis of the scan.
struct Lookback {
  ir::Expr source;
  bool is_streamed;  // If so, the source is a load of a stored array.
  ir::Point steps{};
};

/// Legalised expressions in the program's graph. An `index` node is now an axis of the scan.
struct Unfolded {
  std::vector<ir::Expr> results;  // The last stage's values, for each lane and place.
  /// Has every load that reads one of the chain's stages and, if the core has no loops, every streamed load.
  std::unordered_map<ir::Expr, Lookback> lookbacks;
};

/// Sets the core's axes and lead too.
Unfolded unfold(ir::Program& program, const Chain& chain, Core& core);

/// Whether all elements have the same value, so that it can be an argument.
inline bool is_uniform(const ir::Node& node) { return node.axes == 0 && node.loops.empty(); }

/// Whether the position of the scan alone tells where the load reads, so that its neighbours' taps may serve it.
bool is_streamed(const ir::Graph& graph, ir::Expr load);

}  // namespace weft::fpga
