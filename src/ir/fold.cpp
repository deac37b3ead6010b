#include "ir/fold.hpp"

#include <algorithm>
#include <utility>

namespace weft::ir {
namespace {

bool is_constant(const Graph& graph, Expr expr) { return graph[expr].op == Op::constant; }

bool equals(const Graph& graph, Expr expr, double value) {
  const Node& node = graph[expr];
  return node.op == Op::constant && node.payload == convert(to_bits(value), DType::float64, node.type);
}

Expr evaluate_constants(Graph& graph, const Node& node) {
  std::array<Bits, 3> values{};
  std::ranges::transform(node.operands, values.begin(), [&](Expr operand) { return graph[operand].payload; });
  const DType type = graph[node.operands.back()].type;
  return graph.constant(node.type, evaluate(node.op, type, node.type, values));
}

// The two parts of `terms + constant`.
std::optional<std::pair<Expr, Expr>> split_constant(const Graph& graph, Expr expr) {
  const Node& node = graph[expr];
  if (node.op != Op::add || !is_constant(graph, node.operands[1])) return std::nullopt;
  return std::pair{node.operands[0], node.operands[1]};
}

std::optional<Expr> fold_integer_sum(Graph& graph, Op op, Expr a, Expr b) {
  if (equals(graph, b, 0)) return a;
  if (op == Op::sub && a == b) return graph.number(graph[a].type, 0);
  if (op == Op::sub && is_constant(graph, b)) return graph.add(a, graph.apply(Op::neg, {b}));
  if (op == Op::sub && is_constant(graph, a)) return graph.add(graph.apply(Op::neg, {b}), a);
  if (const auto left = split_constant(graph, a)) {
    if (is_constant(graph, b)) return graph.add(left->first, graph.add(left->second, b));
    return graph.add(graph.apply(op, {left->first, b}), left->second);
  }
  if (const auto right = split_constant(graph, b)) {
    return graph.apply(op, {graph.apply(op, {a, right->first}), right->second});
  }
  return std::nullopt;
}

std::optional<Expr> fold_integers(Graph& graph, Op op, Expr a, Expr b) {
  const DType type = graph[a].type;
  const bool commutes = op == Op::add || op == Op::mul || op == Op::bit_and || op == Op::bit_or;
  if (commutes && is_constant(graph, a)) return graph.apply(op, {b, a});
  switch (op) {
    case Op::add:
    case Op::sub: return fold_integer_sum(graph, op, a, b);
    case Op::mul:
    case Op::div:
    case Op::floor_div:
      if (equals(graph, b, 0)) return b;
      if (equals(graph, b, 1)) return a;
      break;
    case Op::rem:
    case Op::mod:
      if (equals(graph, b, 1)) return graph.number(type, 0);
      break;
    case Op::bit_and:
    case Op::bit_or:
      if (type == DType::boolean && is_constant(graph, b)) return equals(graph, b, 1) == (op == Op::bit_and) ? a : b;
      break;
    default:
      if (is_comparison(op) && a == b) return graph.constant(DType::boolean, to_bits(op == Op::eq || op == Op::le));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Expr> fold(Graph& graph, const Node& node) {
  const auto& operands = node.operands;
  if (std::ranges::all_of(operands, [&](Expr operand) { return is_constant(graph, operand); })) {
    return evaluate_constants(graph, node);
  }
  const Node& first = graph[operands[0]];
  if (node.op == Op::cast && first.type == node.type) return operands[0];
  if (node.op == Op::neg && first.op == Op::neg) return first.operands[0];
  if (node.op == Op::select && first.op == Op::constant) return operands[first.payload != 0 ? 1 : 2];
  if (node.op == Op::select && operands[1] == operands[2]) return operands[1];
  if (operands.size() != 2) return std::nullopt;
  if ((node.op == Op::minimum || node.op == Op::maximum) && operands[0] == operands[1]) return operands[0];
  if (!is_float(first.type)) return fold_integers(graph, node.op, operands[0], operands[1]);
  if ((node.op == Op::mul || node.op == Op::div) && equals(graph, operands[1], 1)) return operands[0];
  return std::nullopt;
}

}  // namespace weft::ir
