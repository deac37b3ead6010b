// Which stages of a kernel share a core.
//
// The stages of a chain all follow one scan, and each hands its values on through taps. A stage that is read past its
// ends is computed there too, as the value that the edge rule gives. A stream can give what that takes, but
// another stage cannot if a clamped or mirrored stencil along the same axis lies between. The chain is then cut, and
// the values go through the host's memory.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "compiler/plan.hpp"

namespace weft::fpga {

constexpr int side_by_side = -1;

/// A stage, placed in a scan.
struct Station {
  compiler::Stage stage;
  std::vector<int> scan_axes{};  // For each of its axes: the scan's, or `side_by_side`.
  ir::EdgeRules rules{};         // What it is past its ends. With no rule, that is never used.
};

/// The stage that is stored first, and then back to those that it reads.
using Chain = std::vector<Station>;

/// In an order in which they can run. A stage that `stays_alone` is a chain of its own.
std::vector<Chain> find_chains(ir::Program& program, std::span<const compiler::Stage> stages,
                               const std::function<bool(const compiler::Stage&)>& stays_alone);

/// A load's position along one axis, as a constant offset from the reader's own that holds past the reader's ends too.
struct Shift {
  std::size_t axis;  // The reader's.
  std::int64_t offset;
  std::optional<Edge> rule;  // That the load then needs.
};
std::optional<Shift> shift_of(ir::Program& program, const Station& reader, ir::Expr load, std::size_t axis);

bool has_loops(const ir::Graph& graph, const compiler::Stage& stage);

}  // namespace weft::fpga
