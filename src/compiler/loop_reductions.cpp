#include "compiler/loop_reductions.hpp"

#include <algorithm>

#include "compiler/plan.hpp"
#include "compiler/traits.hpp"
#include "ir/reduction.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

constexpr std::int64_t few_elements = 32;
// Of a window of several axes, within a loop. That loop may become an axis, along which the results then fill the
// lanes.
constexpr std::int64_t few_in_window = 256;

bool is_over_at_most(const ir::Program& program, const ir::Reduce& reduce, std::int64_t most) {
  std::int64_t count = 1;
  for (int axis = reduce.first_axis; axis < reduce.end_axis; ++axis) {
    const std::optional<std::int64_t> extent = program.graph.as_integer(program[reduce.source].shape[axis]);
    count *= std::min(extent.value_or(most + 1), most + 1);
    count = std::min(count, most + 1);
  }
  return count <= most;
}

// For each definition, the innermost loop around it, or null.
std::vector<const ir::Loop*> find_enclosing_loops(const ir::Program& program) {
  std::vector<const ir::Loop*> loops(program.definitions.size());
  for (std::size_t place = loops.size(); place-- > 0;) {
    if (const auto* loop = std::get_if<ir::Loop>(&program.definitions[place].operation))
      std::fill_n(loops.begin() + static_cast<std::ptrdiff_t>(loop->body.definitions[0]),
                  place - loop->body.definitions[0], loop);
  }
  return loops;
}

// Whether it gives one number from the column of a matrix that the loop's index picks, always of the same length. A
// column cannot fill the lanes, but the loop may become an axis that does.
bool is_down_a_column(ir::Program& program, const ir::Definition& definition, const ir::Loop& loop) {
  ir::Graph& graph = program.graph;
  const ir::ArrayId source = std::get<ir::Reduce>(definition.operation).source;
  const ir::Shape shape = program[source].shape;
  const ir::Expr index = graph.variable(loop.index, DType::int64);
  const auto varies = [&](ir::Expr expr) { return std::ranges::count(ir::post_order(graph, {&expr, 1}), index) > 0; };
  const auto is_unit = [&](ir::Expr extent) { return graph.as_integer(extent) == 1; };
  if (!std::ranges::all_of(program[definition.results[0]].shape, is_unit) || std::ranges::any_of(shape, varies))
    return false;
  // A Map with a loop may be a contraction that another device keeps, and all devices must decide alike.
  ir::Inliner inline_maps(program, [&](ir::ArrayId array) {
    const auto* const map = std::get_if<ir::Map>(&program.definition_of(array).operation);
    return map != nullptr && program.definer[slot(array)] > loop.body.definitions[0] &&
           ir::find_all(graph, map->values, ir::Op::loop).empty();
  });
  const std::vector<ir::Expr> value = inline_maps(std::array{program.load(source, program.identity(shape))});
  return std::ranges::any_of(ir::find_all(graph, value, ir::Op::load), [&](ir::Expr load) {
    const ir::Node& node = graph[load];
    return node.axes != 0 && graph[node.operands.back()].axes == 0 && varies(node.operands.back());
  });
}

}  // namespace

void loop_reductions(ir::Program& program) {
  const std::vector<const ir::Loop*> loops = find_enclosing_loops(program);
  std::vector<Traits> traits;
  for (ir::Definition& definition : program.definitions) {
    if (auto* reduce = std::get_if<ir::Reduce>(&definition.operation); reduce != nullptr && !reduce->keeps_order) {
      const bool is_all_pairs = traits[program.definer[slot(reduce->source)]].expands &&
                                long_axes(program.graph, program[definition.results[0]].shape) != 0;
      reduce->keeps_order = is_float(program[definition.results[0]].type);
      const ir::Loop* const loop = loops[traits.size()];
      const bool is_over_window = loop != nullptr && reduce->end_axis - reduce->first_axis > 1;
      if (is_all_pairs || is_over_at_most(program, *reduce, is_over_window ? few_in_window : few_elements) ||
          (loop != nullptr && is_down_a_column(program, definition, *loop)))
        definition.operation = ir::Map{{ir::reduction_as_loop(program, *reduce)}};
    }
    traits.push_back(traits_of_next(program, traits));
  }
}

}  // namespace weft::compiler
