#include "backends/fpga/codegen/memory.hpp"

#include "ir/edges.hpp"

namespace weft::fpga {

using ir::Expr;
using ir::Op;

Expr address_at(ir::Graph& graph, Expr start, std::span<const Expr> shape, std::span<const Expr> position) {
  const auto narrow = [&](Expr value) { return graph.cast(value, DType::uint32); };
  Expr flat = graph.number(DType::uint32, 0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    flat = graph.add(graph.mul(flat, narrow(shape[axis])), narrow(position[axis]));
  return graph.add(flat, narrow(start));
}

Expr load_from_memory(ir::Program& program, Expr load, const AddressOf& address_of) {
  ir::Graph& graph = program.graph;
  const ir::Node& node = graph[load];
  const ir::Shape shape = program[node.array()].shape;
  std::vector<Expr> position = node.operands;
  Expr is_inside = graph.constant(DType::boolean, 1);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::optional<Edge> rule = node.edges().at(axis);
    if (!rule) continue;
    const Expr has_element = ir::in_range(graph, rule == Edge::zero ? position[axis] : graph.integer(0), shape[axis]);
    is_inside = graph.apply(Op::bit_and, {is_inside, has_element});
    if (rule != Edge::zero) position[axis] = ir::resolve_edge(graph, *rule, position[axis], shape[axis]);
  }
  const Expr address = address_at(graph, address_of(node.array()), shape, position);
  return graph.select(is_inside, graph.load(whole_memory, node.type, {address}), graph.number(node.type, 0));
}

}  // namespace weft::fpga
