// Which stages of a kernel share a core.
//
// The stages of a chain all follow one scan, and each passes its values on through taps (delay lines). A stage that is
// read out of bounds is computed there too, as the value that the edge rule gives. An input stream can supply what that
// needs, but another stage cannot if a clamped or mirrored stencil along the same axis lies between. The chain is then
// cut, and the values go through the memory.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "compiler/plan.hpp"

namespace weft::fpga {

constexpr int side_by_side = -1;

/// A stage, and how its axes map to the chain's scan.
struct PlacedStage {
  compiler::Stage stage;
  std::vector<int> scan_axes{};  // For each axis: the scan's axis, or `side_by_side` for parallel hardware.
  ir::EdgeRules rules{};         // Its value out of bounds. With no rule, that value is never used.
};

/// The output stage comes first, and every other stage after those that read it.
using Chain = std::vector<PlacedStage>;

/// Returns the chains in an order in which they can run. A stage that `stays_alone` is a chain of its own. With
/// `is_serial`, all axes of the last stage are scanned.
std::vector<Chain> find_chains(ir::Program& program, std::span<const compiler::Stage> stages,
                               const std::function<bool(const compiler::Stage&)>& stays_alone, bool is_serial);

/// A load's position on one axis as a constant offset from the reader's, valid even where the reader is out of bounds.
struct Shift {
  std::size_t axis;  // The reader's axis.
  std::int64_t offset;
  std::optional<Edge> rule;  // The edge rule that the load then needs.
};
std::optional<Shift> shift_of(ir::Program& program, const PlacedStage& reader, ir::Expr load, std::size_t axis);

bool has_loops(const ir::Graph& graph, const compiler::Stage& stage);

}  // namespace weft::fpga
