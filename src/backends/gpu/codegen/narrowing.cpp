#include "backends/gpu/codegen/narrowing.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include "ir/index/interval.hpp"
#include "ir/traverse.hpp"

namespace weft::gpu {
namespace {

using ir::Expr;
using ir::Op;

// A position in a tile's halo may lie beyond its array.
constexpr std::int64_t max_position = max_narrow + (1 << 20);

// The low bits of its result follow from those of its operands.
bool is_modular(const ir::Node& node) {
  constexpr std::array modular{Op::add,     Op::sub,    Op::mul,     Op::neg,   Op::bit_not,
                               Op::bit_and, Op::bit_or, Op::bit_xor, Op::select};
  return node.type == DType::int64 && std::ranges::count(modular, node.op) > 0;
}

// Those whose values are within 32 bits, and that can be given that type.
std::unordered_set<Expr> fitting(const ir::Program& program, std::span<const Expr> nodes) {
  const auto assumed = [&](const ir::Node& node) -> std::optional<ir::Interval> {
    if (node.op == Op::index) return {{-max_position, max_position}};
    if (node.op != Op::variable || !is_index(program, static_cast<ir::VariableId>(node.payload))) return std::nullopt;
    return {{-max_narrow, max_narrow}};
  };
  std::unordered_set<Expr> found;
  for (const auto& [expr, bounds] : ir::bounds_of_all(program.graph, nodes, assumed)) {
    if (program.graph[expr].type == DType::int64 && std::in_range<std::int32_t>(std::max(-bounds.low, bounds.high)))
      found.insert(expr);
  }
  return found;
}

}  // namespace

bool is_index(const ir::Program& program, ir::VariableId variable) {
  const ir::Variable& own = program.variables[slot(variable)];
  const auto is_it = [&](Expr extent) {
    return program.graph[extent].op == Op::variable && program.graph[extent].payload == slot(variable);
  };
  return own.type == DType::int64 && (own.kind != ir::Variable::Kind::parameter ||
                                      std::ranges::any_of(program.arrays, [&](const ir::ArrayType& array) {
                                        return std::ranges::any_of(array.shape, is_it);
                                      }));
}

std::uint32_t multiplier_for(std::int64_t divisor) {
  if (divisor <= 0) return 0;
  const auto magnitude = static_cast<std::uint64_t>(divisor);
  return (std::uint64_t{1} << (31 + std::bit_width(magnitude - 1))) / magnitude + 1;
}

Narrowing::Narrowing(const ir::Program& program, std::span<const Expr> values, std::span<const Expr> offsets) {
  const ir::Graph& graph = program.graph;
  std::vector<Expr> roots(values.begin(), values.end());
  roots.insert(roots.end(), offsets.begin(), offsets.end());
  const std::vector<Expr> nodes = ir::post_order(graph, roots);
  const std::unordered_set<Expr> fits = fitting(program, nodes);
  // Sign extension keeps the order of unsigned numbers too.
  const auto is_cast_of_fitting = [&](Expr expr) {
    return graph[expr].op == Op::cast && graph[expr].type == DType::uint64 && fits.contains(graph[expr].operands[0]);
  };
  const auto can_be_compared = [&](Expr expr) {
    const ir::Node& node = graph[expr];
    return fits.contains(expr) || is_cast_of_fitting(expr) ||
           (node.op == Op::constant && node.type == DType::uint64 && std::in_range<std::int32_t>(node.payload));
  };

  std::unordered_set<Expr> needed_whole(values.begin(), values.end());
  for (const Expr expr : std::views::reverse(nodes)) {
    const ir::Node& node = graph[expr];
    const bool wraps = is_modular(node) && (fits.contains(expr) || !needed_whole.contains(expr));
    if (wraps || (can_be_compared(expr) && node.op != Op::load)) held_.insert(expr);
    if (wraps || node.op == Op::load) {
      computed_.insert(expr);
      continue;
    }
    needed_whole.insert(node.operands.begin(), node.operands.end());
    const auto is_fitting = [&](Expr operand) { return fits.contains(operand); };
    if (ir::is_comparison(node.op)
            ? std::ranges::all_of(node.operands, can_be_compared)
            : (held_.contains(expr) || node.op == Op::cast) && std::ranges::all_of(node.operands, is_fitting))
      computed_.insert(expr);
  }
}

}  // namespace weft::gpu
