#include "backends/fpga/codegen/chain.hpp"

#include <algorithm>
#include <ranges>

#include "compiler/accesses.hpp"
#include "ir/traverse.hpp"

namespace weft::fpga {
namespace {

using compiler::Stage;
using ir::Expr;
using ir::Op;

// The most copies of a stage's hardware for its short axes.
constexpr std::int64_t max_side_by_side = 16;

// Gives the stage's short axes parallel copies of the hardware, innermost first, up to the limit. The rest are scanned.
PlacedStage first_station(const ir::Graph& graph, const Stage& stage, std::int64_t most_copies) {
  PlacedStage placed{stage, std::vector(stage.shape.size(), 0)};
  std::int64_t copies = 1;
  for (std::size_t axis = stage.shape.size(); axis-- > 0;) {
    const std::int64_t extent = graph.as_integer(stage.shape[axis]).value_or(0);
    if (extent < 1 || extent > compiler::max_short_extent || copies * extent > most_copies) continue;
    copies *= extent;
    placed.scan_axes[axis] = side_by_side;
  }
  for (int next = 0; int& axis : placed.scan_axes) axis = axis == side_by_side ? axis : next++;
  return placed;
}

// Whether the position is a constant in each copy of the reader's hardware.
bool is_wired(const ir::Graph& graph, const PlacedStage& reader, Expr position) {
  return std::ranges::all_of(ir::post_order(graph, {&position, 1}), [&](Expr expr) {
    const ir::Node& node = graph[expr];
    if (node.op == Op::index) return reader.scan_axes[node.payload] == side_by_side;
    return node.op == Op::constant || ir::is_arithmetic(node.op);
  });
}

// Constrains the station's scan axes and edge rules so that it can supply the load too. Returns false on a conflict.
bool serve(ir::Program& program, PlacedStage& placed, const PlacedStage& reader, Expr load, bool may_tap) {
  const ir::Graph& graph = program.graph;
  std::vector<int> scan_axes;
  for (std::size_t axis = 0; axis < placed.stage.shape.size(); ++axis) {
    if (compiler::is_short(graph, placed.stage.shape[axis]) && !graph[load].edges().at(axis) &&
        is_wired(graph, reader, graph[load].operands[axis])) {
      scan_axes.push_back(side_by_side);
      continue;
    }
    const std::optional<Shift> shift = shift_of(program, reader, load, axis);
    if (!shift || (shift->offset != 0 && !may_tap) || std::ranges::count(scan_axes, reader.scan_axes[shift->axis]) > 0)
      return false;
    scan_axes.push_back(reader.scan_axes[shift->axis]);
    if (!shift->rule || shift->rule == Edge::zero) continue;  // The reader selects its own zeros.
    std::optional<Edge>& rule = placed.rules.at(axis);
    if (rule && rule != shift->rule) return false;
    rule = shift->rule;
  }
  if (placed.scan_axes.empty()) placed.scan_axes = scan_axes;
  return placed.scan_axes == scan_axes;
}

bool has_room(const ir::Graph& graph, const PlacedStage& placed) {
  std::int64_t copies = 1;
  for (std::size_t axis = 0; axis < placed.scan_axes.size(); ++axis) {
    if (placed.scan_axes[axis] == side_by_side) copies *= graph.as_integer(placed.stage.shape[axis]).value();
  }
  return copies >= 1 && copies <= max_side_by_side;
}

std::vector<Expr> loads_of(const ir::Graph& graph, const Stage& stage, const Stage& reader) {
  std::vector<Expr> loads = ir::find_all(graph, reader.values, Op::load);
  std::erase_if(loads, [&](Expr load) { return std::ranges::count(stage.results, graph[load].array()) == 0; });
  return loads;
}

// Places the stage in the chain if it can. Taps shift once per element, so a pipeline with loops cannot have them.
std::optional<PlacedStage> join(ir::Program& program, const Chain& chain, const Stage& stage) {
  if (has_loops(program.graph, stage)) return std::nullopt;
  const bool may_tap = !has_loops(program.graph, chain.front().stage);
  PlacedStage placed{stage};
  for (const PlacedStage& reader : chain) {
    for (const Expr load : loads_of(program.graph, stage, reader.stage)) {
      if (!serve(program, placed, reader, load, may_tap)) return std::nullopt;
    }
  }
  return has_room(program.graph, placed) ? std::optional(placed) : std::nullopt;
}

}  // namespace

std::vector<Chain> find_chains(ir::Program& program, std::span<const Stage> stages,
                               const std::function<bool(const Stage&)>& stays_alone, bool is_serial) {
  std::vector<Chain> chains;
  for (const Stage& stage : std::views::reverse(stages)) {
    std::vector<Chain*> readers;
    const auto reads = [&](const PlacedStage& each) { return !loads_of(program.graph, stage, each.stage).empty(); };
    for (Chain& chain : chains) {
      if (std::ranges::any_of(chain, reads)) readers.push_back(&chain);
    }
    const bool may_join = readers.size() == 1 && !stays_alone(stage) && !stays_alone(readers[0]->front().stage);
    if (const std::optional<PlacedStage> placed = may_join ? join(program, *readers[0], stage) : std::nullopt) {
      readers[0]->push_back(*placed);
    } else {
      chains.push_back({first_station(program.graph, stage, is_serial && chains.empty() ? 0 : max_side_by_side)});
    }
  }
  std::ranges::reverse(chains);
  return chains;
}

std::optional<Shift> shift_of(ir::Program& program, const PlacedStage& reader, Expr load, std::size_t axis) {
  ir::Graph& graph = program.graph;
  const compiler::Window window = ir::window_of(graph, graph[load].operands[axis]);
  if (!window.bounded || window.scale != 1 || window.low != window.high || !graph.as_integer(window.low) ||
      !graph[graph[load].operands[axis]].loops.empty() || reader.scan_axes[window.axis] == side_by_side)
    return std::nullopt;

  Shift shift{static_cast<std::size_t>(window.axis), *graph.as_integer(window.low), graph[load].edges().at(axis)};
  const std::optional<Edge> outer = reader.rules.at(shift.axis);
  const bool is_alike = program[graph[load].array()].shape[axis] == reader.stage.shape[shift.axis];
  if (is_alike && shift.offset == 0) return Shift{shift.axis, 0, outer};
  if (!outer || (is_alike && outer == Edge::wrap && shift.rule == Edge::wrap)) return shift;
  return std::nullopt;
}

bool has_loops(const ir::Graph& graph, const Stage& stage) {
  return std::ranges::any_of(ir::find_all(graph, stage.values, Op::loop),
                             [&](Expr loop) { return graph[loop].axes != 0; });
}

}  // namespace weft::fpga
