#include "compiler/traits.hpp"

#include <algorithm>
#include <bit>

#include "compiler/cost_model.hpp"
#include "compiler/measure.hpp"
#include "compiler/plan.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

using ir::Expr;
using ir::Op;

// Whether it reads along memory at positions that come from other arrays.
bool is_gather(const ir::Program& program, const ir::Node& load) {
  const ir::Graph& graph = program.graph;
  const int axis = innermost(long_axes(graph, program[load.array()].shape));
  if (axis < 0) return false;
  const std::vector<Expr> sources = ir::find_all(graph, {&load.operands[axis], 1}, Op::load);
  return std::ranges::any_of(sources, [&](Expr source) { return graph[source].axes != 0; });
}

}  // namespace

Traits traits_of_next(const ir::Program& program, const std::vector<Traits>& earlier) {
  const ir::Graph& graph = program.graph;
  const ir::Definition& definition = program.definitions[earlier.size()];
  const auto* map = std::get_if<ir::Map>(&definition.operation);
  if (map == nullptr) return {};

  const ir::Shape& shape = program[definition.results[0]].shape;
  const auto behind = [&](const ir::Node& load) { return earlier[program.definer[slot(load.array())]]; };
  const auto cost_of = [&](const ir::Node& node) -> std::int64_t {
    const bool is_invariant = node.axes == 0 && node.loops.empty() && !shape.empty();
    if (is_invariant) return 0;
    if (node.op == Op::load && is_gather(program, node)) return behind(node).cost + cost::gather;
    if (node.op == Op::load && !node.has_edges()) return behind(node).cost;
    return is_addressing(graph, node) ? 0 : ir::info(node.op).cost;
  };
  Traits traits{.cost = estimate_cost(graph, map->values, cost_of), .size = code_size(graph, map->values)};

  const std::vector<Expr> loads = ir::find_all(graph, map->values, Op::load);
  traits.is_view = loads.size() == 1 && map->values == loads;
  const ir::AxisSet axes = long_axes(graph, shape);
  const auto spans = [&](Expr load) { return (axes & ~graph[load].axes) == 0 && !behind(graph[load]).expands; };
  traits.expands = axes != 0 && std::ranges::none_of(loads, spans) &&
                   (std::popcount(axes) > 1 || traits.cost <= cost::max_regenerated);
  return traits;
}

std::vector<Traits> find_traits(const ir::Program& program) {
  std::vector<Traits> traits;
  while (traits.size() < program.definitions.size()) traits.push_back(traits_of_next(program, traits));
  return traits;
}

}  // namespace weft::compiler
