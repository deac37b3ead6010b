// The Plan: a program cut into kernels, in a form that no device has touched yet.
//
// A kernel computes arrays of one shape, and a device may do so in tiles of any size, in any order. Its last stage
// gives those arrays. The earlier stages give arrays that never exist whole: for each tile, only the part that the
// later stages read, which the windows tell.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "ir/index/window.hpp"
#include "ir/program.hpp"

namespace weft::compiler {

/// An axis of a constant extent up to this is "short": it is never tiled, and is unrolled where that helps.
constexpr std::int64_t max_short_extent = 8;

inline bool is_short(const ir::Graph& graph, ir::Expr extent) {
  return graph.as_integer(extent).value_or(max_short_extent + 1) <= max_short_extent;
}

inline ir::AxisSet long_axes(const ir::Graph& graph, const ir::Shape& shape) {
  ir::AxisSet axes = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!is_short(graph, shape[axis])) axes |= ir::axis_bit(axis);
  }
  return axes;
}

/// The last axis in the set, or -1 if it is empty.
inline int innermost(ir::AxisSet axes) { return static_cast<int>(std::bit_width(axes)) - 1; }

using ir::Window;

/// Loads of one array that lie close together.
///
/// In an optimised plan, an access with an edge rule is bounded on every long axis. A device can then leave the rule
/// out of its code and hand it a padded copy of the window at the borders.
struct Access {
  ir::ArrayId array;
  std::vector<Window> windows;
  std::vector<ir::Expr> loads;
};

/// How far along one of its axes a stage is needed beyond a tile, about.
struct Halo {
  int tile_axis = Window::no_axis;  // None for a short axis.
  std::int64_t low = 0;
  std::int64_t high = 0;
};

struct Stage {
  ir::Shape shape;
  std::vector<ir::ArrayId> results;
  std::vector<ir::Expr> values;
  std::vector<Halo> halo;
  std::vector<Access> accesses;
  ir::Expr work{};  // Operations for each element, as arithmetic on variables.
};

/// A kernel's last stage, with no values yet.
inline Stage whole_stage(const ir::Graph& graph, const ir::Shape& shape) {
  Stage stage{.shape = shape};
  for (const ir::Expr extent : shape) {
    stage.halo.push_back({is_short(graph, extent) ? Window::no_axis : static_cast<int>(stage.halo.size())});
  }
  return stage;
}

struct Kernel {
  /// A reduction's source is the last stage's result, and is not stored. The others take stored arrays, and have no
  /// stages.
  std::variant<std::monostate, ir::Reduce, ir::NthElement, ir::Scan, ir::Sort, ir::Scatter, ir::Compact, ir::Fourier,
               ir::Native>
      collective;
  std::vector<Stage> stages;
  std::vector<ir::ArrayId> results;
};

/// Whether a stage computes the array for a tile at a time.
inline bool is_staged(const Kernel& kernel, ir::ArrayId array) {
  return std::ranges::count(kernel.results, array) == 0 && std::ranges::any_of(kernel.stages, [&](const Stage& stage) {
           return std::ranges::count(stage.results, array) > 0;
         });
}

struct Launch {
  std::size_t kernel;
};

struct Step {
  /// The host does all but a launch.
  std::variant<Launch, ir::Definition> action;
  /// Stored arrays to release each time that the step has run. An Again takes its `next` arrays over instead.
  std::vector<ir::ArrayId> last_uses;
  std::vector<ir::ArrayId> reads;
};

/// The arrays that the kernel's collective operation takes.
inline std::vector<ir::ArrayId> sources_of(const Kernel& kernel) {
  return std::visit(ir::Overloaded{[](std::monostate) { return std::vector<ir::ArrayId>(); },
                                   [](const auto& collective) { return ir::sources_of(collective); }},
                    kernel.collective);
}

struct Plan {
  /// It holds the expressions, the variables, the arrays' types and the ports; `steps` replaces its order.
  ir::Program program;
  std::vector<Kernel> kernels;
  std::vector<Step> steps;
};

}  // namespace weft::compiler
