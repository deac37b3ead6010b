// The Plan: a program cut into kernels, and for a CPU the Schedule by which they run.
//
// A kernel computes arrays of one shape, and a device may do so in tiles of any size, in any order. Its last stage
// gives those arrays. The earlier stages give arrays that never exist whole: for each tile, only the part that the
// later stages read, which the windows tell.
//
// The steps also say where memory changes hands. A loop's initial arrays, a block's yields and an update's base each
// pass their memory on, and are not read again; where one would be, a Copy has been put before it. No other arrays
// share memory. So a kernel never writes what it reads, and any range of it may be run again. The one exception is an
// Update with stages, each element of which may read the element that it replaces (see fuse_updates.hpp).
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "compiler/loop_nest.hpp"
#include "compiler/schedule/schedule.hpp"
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

/// Roughly how far beyond a tile a stage is needed, along one of its axes.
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

/// How an Update with stages writes its window.
enum class Writing : std::uint8_t {
  in_place,
  over_its_reads,  // In place too, but an element may read the one that it replaces.
  to_new_array,    // The rest of the base is copied there, and the base stays as it is.
};

struct Kernel {
  /// A reduction's source is the last stage's result, and is not stored. So are the values of an Update that has
  /// stages. The others take stored arrays, and have no stages.
  std::variant<std::monostate, ir::Reduce, ir::NthElement, ir::Scan, ir::Sort, ir::Scatter, ir::Update, ir::UpdateAt,
               ir::Compact, ir::Segmented, ir::Fourier, ir::Contract, ir::Native>
      collective;
  std::vector<Stage> stages;
  std::vector<ir::ArrayId> results;
  Writing writing = Writing::in_place;
  bool is_in_nest = false;  // If so, it is never launched: a loop nest does its work.
};

/// For an update in place, its base: the array whose memory and contents the result takes over.
std::optional<ir::ArrayId> base_of(const Kernel& kernel);

/// Whether a stage computes the array for a tile at a time.
inline bool is_staged(const Kernel& kernel, ir::ArrayId array) {
  return std::ranges::count(kernel.results, array) == 0 && std::ranges::any_of(kernel.stages, [&](const Stage& stage) {
           return std::ranges::count(stage.results, array) > 0;
         });
}

struct Launch {
  std::size_t kernel;
};

struct Copy {
  ir::ArrayId to;
  ir::ArrayId from;
};

/// Adds rows to the end of a result of the loop around it.
struct Append {
  ir::ArrayId onto;
  ir::ArrayId rows;
};

/// LAPACK runs on the host, whatever the device.
struct Factorise : ir::Factorise {
  std::vector<ir::ArrayId> results;
};

struct Step;

struct Block {
  std::vector<Step> steps;
  std::vector<ir::ArrayId> yields{};
  std::vector<ir::ArrayId> unused{};  // Arrays that the block is handed and does not read, to release as it starts.
};

/// As an ir::Loop, but with a size as `stop`. The yields are the carried arrays alone, and Appends fill `joined`.
struct Loop {
  ir::Expr count;
  ir::VariableId index;
  std::vector<ir::ArrayId> initial;
  std::vector<ir::ArrayId> carried;
  Block body;
  ir::Expr stop;
  std::vector<ir::ArrayId> results;
  std::vector<ir::ArrayId> joined;
  std::optional<std::size_t> nest{};       // Which of the plan's nests runs in place of the body.
  std::optional<std::size_t> host_nest{};  // Which of its host nests takes over from the body, if the loop is long.
};

struct Branch {
  ir::Expr condition;  // A size.
  std::array<Block, 2> arms;
  std::vector<ir::ArrayId> results;
};

struct Step {
  /// Every action except a Launch runs on the host.
  std::variant<Launch, Copy, Append, Factorise, ir::Let, Check, Loop, Branch> action;
  std::vector<ir::ArrayId> reads{};      // For a loop or a branch, only arrays defined outside it.
  std::vector<ir::ArrayId> last_uses{};  // Stored arrays to release each time that the step has run.
};

/// Empty unless the step is a Loop or a Branch.
std::span<Block> blocks_of(Step& step);
std::span<const Block> blocks_of(const Step& step);

/// What a Let or a Check evaluates.
std::vector<ir::Expr> expressions_of(const Step& step);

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
  std::vector<LoopNest> nests{};
  std::vector<LoopNest> host_nests{};
  Schedule schedule{};
};

/// The band that begins with the step, or null.
const Band* band_from(const Plan& plan, const Step& step);

/// The arrays that the step brings into being.
std::vector<ir::ArrayId> results_of(const Plan& plan, const Step& step);

}  // namespace weft::compiler
