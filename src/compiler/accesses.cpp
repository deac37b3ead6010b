#include "compiler/accesses.hpp"

#include <algorithm>

#include "compiler/linear.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

using ir::Expr;
using ir::Op;

// A window never has gaps wider than this, so that a padded copy costs about as much as reading it.
constexpr std::int64_t max_gap = 256;
// The longest loop of a known count that a window follows. One that a guard ends may have any count, and what lies past
// an edge is copied.
constexpr std::int64_t max_count = std::int64_t{1} << 40;
constexpr std::int64_t max_padded_count = 1 << 16;
constexpr std::int64_t max_offset = std::int64_t{1} << 61;

bool within(std::int64_t value, std::int64_t limit) { return value >= -limit && value <= limit; }

// The smallest window that holds both, if they are of one kind and close together.
std::optional<Window> join(ir::Graph& graph, Window a, const Window& b) {
  if (a.bounded != b.bounded || (a.edge && b.edge && a.edge != b.edge)) return std::nullopt;
  if (!a.edge) a.edge = b.edge;
  if (!a.bounded) return a;
  if (a.axis != b.axis || a.scale != b.scale) return std::nullopt;
  const auto lower_by = graph.as_integer(graph.sub(a.low, b.low));
  const auto higher_by = graph.as_integer(graph.sub(b.high, a.high));
  if (!lower_by || !higher_by || *lower_by > max_gap || *higher_by > max_gap) return std::nullopt;
  if (*lower_by > 0) a.low = b.low;
  if (*higher_by > 0) a.high = b.high;
  return a;
}

bool absorb(ir::Graph& graph, Access& access, const Access& other) {
  if (access.array != other.array) return false;
  std::vector<Window> windows;
  for (std::size_t axis = 0; axis < access.windows.size(); ++axis) {
    const std::optional<Window> joined = join(graph, access.windows[axis], other.windows[axis]);
    if (!joined) return false;
    windows.push_back(*joined);
  }
  access.windows = std::move(windows);
  access.loads.push_back(other.loads.front());
  return true;
}

}  // namespace

Window window_of(ir::Graph& graph, Expr position, bool has_edge) {
  const LinearForm form = linear_form(graph, position);
  if (!within(form.constant, max_offset)) return {};
  Window window{.bounded = true, .low = graph.integer(form.constant), .high = graph.integer(form.constant)};
  for (const auto [term, coefficient] : form.terms) {
    const ir::Node& node = graph[term];
    const bool is_dense = within(coefficient, max_gap);
    if (node.op == Op::index && window.axis == Window::no_axis && is_dense) {
      window.axis = static_cast<int>(node.payload);
      window.scale = coefficient;
    } else if (node.op == Op::counter && graph.is_size(node.operands[0]) && is_dense) {
      if (graph.as_integer(node.operands[0]) > (has_edge ? max_padded_count : max_count)) return {};
      Expr& end = coefficient > 0 ? window.high : window.low;
      end = graph.add(end, graph.mul(graph.sub(node.operands[0], graph.integer(1)), graph.integer(coefficient)));
    } else if (graph.is_size(term)) {
      const Expr offset = graph.mul(term, graph.integer(coefficient));
      window.low = graph.add(window.low, offset);
      window.high = graph.add(window.high, offset);
    } else {
      return {};
    }
  }
  return window;
}

std::vector<Window> windows_of(ir::Graph& graph, Expr load) {
  const ir::EdgeRules edges = graph[load].edges();
  std::vector<Window> windows;
  for (const Expr position : graph[load].operands) {
    windows.push_back(window_of(graph, position, graph[load].has_edges()));
    windows.back().edge = edges.at(windows.size() - 1);
  }
  return windows;
}

std::vector<Expr> resolve_unpaddable_edges(ir::Program& program, std::span<const Expr> values) {
  ir::Graph& graph = program.graph;
  return ir::rewrite(graph, graph, values, [&](Expr old, std::span<const Expr> operands) -> std::optional<Expr> {
    const ir::Node& node = graph[old];
    if (node.op != Op::load || !node.has_edges()) return std::nullopt;
    const Expr load = graph.remake(node, {operands.begin(), operands.end()});
    const ir::AxisSet tiled = long_axes(graph, program[node.array()].shape);
    const std::vector<Window> windows = windows_of(graph, load);
    for (std::size_t axis = 0; axis < windows.size(); ++axis) {
      if ((tiled & ir::axis_bit(axis)) != 0 && !windows[axis].bounded) return ir::resolve_edges(program, load, ~0U);
    }
    return ir::resolve_edges(program, load, ~tiled);
  });
}

std::vector<Access> find_accesses(ir::Graph& graph, std::span<const Expr> values) {
  std::vector<Access> accesses;
  for (const Expr load : ir::find_all(graph, values, Op::load)) {
    Access single{graph[load].array(), windows_of(graph, load), {load}};
    if (std::ranges::none_of(accesses, [&](Access& access) { return absorb(graph, access, single); })) {
      accesses.push_back(std::move(single));
    }
  }
  return accesses;
}

}  // namespace weft::compiler
