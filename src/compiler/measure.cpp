#include "compiler/measure.hpp"
#include "ir/guard.hpp"

#include <algorithm>

namespace weft::compiler {
namespace {

using ir::Expr;
using ir::Op;

constexpr std::int64_t max_unroll_count = 129;
constexpr std::int64_t max_unrolled_while = 8;  // Once unrolled, it cannot be left early.
constexpr std::int64_t max_unrolled_size = 1024;
constexpr std::int64_t assumed_count = 256;
constexpr std::int64_t max_cost = std::int64_t{1} << 30;

Expr count_of(const ir::Graph& graph, const ir::Node& loop) { return graph[loop.counter()].operands[0]; }

std::int64_t likely_count(const ir::Graph& graph, const ir::Node& loop) {
  const std::int64_t count = graph.as_integer(count_of(graph, loop)).value_or(assumed_count);
  return ir::is_guarded(graph, loop) ? std::min(count, assumed_count) : count;
}

std::optional<std::int64_t> count_if_small(const ir::Graph& graph, const ir::Node& loop, std::int64_t body_size) {
  const std::optional<std::int64_t> count = graph.as_integer(count_of(graph, loop));
  if (!count || *count > max_unroll_count || ir::is_branch(graph, loop)) return std::nullopt;
  if (*count > max_unrolled_while && ir::is_while(graph, loop)) return std::nullopt;
  const std::int64_t copies = std::max<std::int64_t>(*count, 0);
  return copies <= 1 || copies * body_size <= max_unrolled_size ? std::optional(copies) : std::nullopt;
}

std::int64_t size_of_block(const ir::Graph& graph, const ir::Schedule& order, const std::vector<Expr>& block) {
  std::int64_t size = 0;
  for (const Expr expr : block) {
    const ir::Node& node = graph[expr];
    if (node.op == Op::loop) {
      const std::int64_t body = size_of_block(graph, order, order.body(node));
      size += body * count_if_small(graph, node, body).value_or(1);
    } else if (ir::info(node.op).cost > 0 && !is_addressing(graph, node)) {
      ++size;
    }
  }
  return size;
}

std::int64_t cost_of_block(const ir::Graph& graph, const ir::Schedule& order, const std::vector<Expr>& block,
                           const std::function<std::int64_t(const ir::Node&)>& cost_of) {
  std::int64_t cost = 0;
  for (const Expr expr : block) {
    const ir::Node& node = graph[expr];
    if (node.op == Op::loop) {
      const std::int64_t count = likely_count(graph, node);
      cost += std::clamp<std::int64_t>(count, 0, max_cost) * cost_of_block(graph, order, order.body(node), cost_of);
    } else {
      cost += cost_of(node);
    }
    cost = std::min(cost, max_cost);
  }
  return cost;
}

Expr work_of_block(ir::Graph& graph, const ir::Schedule& order, const std::vector<Expr>& block) {
  std::int64_t straight = 1;
  Expr looped = graph.integer(0);
  for (const Expr expr : block) {
    const ir::Node& node = graph[expr];
    straight += ir::info(node.op).cost;
    if (node.op != Op::loop) continue;
    const bool is_exact = graph.is_size(count_of(graph, node)) && !ir::is_guarded(graph, node);
    const Expr count = is_exact ? count_of(graph, node) : graph.integer(likely_count(graph, node));
    looped = graph.add(looped, graph.mul(count, work_of_block(graph, order, order.body(node))));
  }
  return graph.add(looped, graph.integer(straight));
}

}  // namespace

bool is_addressing(const ir::Graph& graph, const ir::Node& node) {
  const auto is_position = [&](Expr operand) {
    const ir::Node& part = graph[operand];
    return part.op == Op::index || part.op == Op::counter || part.op == Op::constant;
  };
  return (node.op == Op::add || node.op == Op::sub) && node.type == DType::int64 &&
         std::ranges::all_of(node.operands, is_position);
}

std::optional<std::int64_t> unroll_count(const ir::Graph& graph, const ir::Schedule& order, const ir::Node& loop) {
  return count_if_small(graph, loop, size_of_block(graph, order, order.body(loop)));
}

std::int64_t code_size(const ir::Graph& graph, std::span<const Expr> roots) {
  const ir::Schedule order = ir::schedule(graph, roots);
  return size_of_block(graph, order, order.top);
}

std::int64_t estimate_cost(const ir::Graph& graph, std::span<const Expr> roots,
                           const std::function<std::int64_t(const ir::Node&)>& cost_of) {
  const ir::Schedule order = ir::schedule(graph, roots);
  return cost_of_block(graph, order, order.top, cost_of);
}

Expr work_per_element(ir::Graph& graph, std::span<const Expr> roots) {
  const ir::Schedule order = ir::schedule(graph, roots);
  return work_of_block(graph, order, order.top);
}

}  // namespace weft::compiler
