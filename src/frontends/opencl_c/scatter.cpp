#include "frontends/opencl_c/scatter.hpp"

#include <algorithm>

#include "ir/index/flat.hpp"
#include "ir/traverse.hpp"

namespace weft::opencl_c {
namespace {

using ir::ArrayId;
using ir::Expr;
using ir::Op;

// It is looked into only so deep.
bool is_linear_in_ids(const ir::Graph& graph, Expr expr, int depth = 10) {
  const ir::Node& node = graph[expr];
  if (node.axes == 0 || node.op == Op::index) return true;
  const auto varies = [&](Expr operand) { return graph[operand].axes != 0; };
  const bool keeps_it_linear = node.op == Op::cast || node.op == Op::add || node.op == Op::sub ||
                               (node.op == Op::mul && std::ranges::count_if(node.operands, varies) == 1);
  return keeps_it_linear && depth > 0 &&
         std::ranges::all_of(node.operands, [&](Expr each) { return is_linear_in_ids(graph, each, depth - 1); });
}

ArrayId as_vector(ir::Program& program, ArrayId array) {
  const ir::Shape shape = program[array].shape;
  ir::Graph& graph = program.graph;
  Expr size = graph.integer(1);
  for (const Expr extent : shape) size = graph.mul(size, extent);
  return program.define_map({program.load(array, ir::unflatten(graph, graph.index(0), shape))}, {size})[0];
}

}  // namespace

bool can_scatter_to(const ir::Graph& graph, Expr element, std::size_t rank, bool is_read) {
  const auto varies = [&](Expr load) { return graph[load].axes != 0; };
  if (!graph[element].loops.empty() || !ir::find_all(graph, {&element, 1}, Op::loop).empty() ||
      std::ranges::any_of(ir::find_all(graph, {&element, 1}, Op::load), varies))
    return false;
  return !is_read || (graph[element].axes == ir::axis_bit(rank) - 1 && is_linear_in_ids(graph, element));
}

ArrayId define_scatter(ir::Program& program, const ir::Shape& shape, std::span<const ArrayId> values,
                       std::span<const ArrayId> positions) {
  const DType type = program[values[0]].type;
  ArrayId result = program.define_map({program.graph.number(type, 0)}, shape)[0];
  for (std::size_t k = 0; k < values.size(); ++k)
    result = program.define(ir::UpdateAt{result, as_vector(program, positions[k]), as_vector(program, values[k])},
                            {type}, shape)[0];
  return result;
}

Expr most_writes(ir::Program& program, Expr size, std::span<const ArrayId> positions) {
  ArrayId counts = program.define_map({program.graph.number(DType::int32, 0)}, {size})[0];
  for (const ArrayId each : positions) {
    const ArrayId places = as_vector(program, each);
    const ArrayId ones =
        program.define_map({program.graph.number(DType::int32, 1)}, ir::Shape(program[places].shape))[0];
    counts = program.define(ir::Scatter{ir::Reduction::sum, counts, places, ones}, {DType::int32}, {size})[0];
  }
  return program.load(program.define(ir::Reduce{ir::Reduction::max, counts, 0, 1}, {DType::int32})[0], {});
}

}  // namespace weft::opencl_c
