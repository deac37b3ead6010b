#include "compiler/accesses.hpp"

#include <algorithm>

#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

using ir::Expr;
using ir::Op;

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
