#include "compiler/fuse_loops.hpp"

#include <algorithm>
#include <unordered_map>

#include "compiler/cost_model.hpp"
#include "ir/guard.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

using ir::Expr;
using ir::Op;
using LoopPair = std::array<Expr, 2>;

constexpr std::size_t max_compared_loops = 32;

// Those directly within the loops of these counters.
std::vector<LoopPair> fusible_pairs(const ir::Graph& graph, std::span<const Expr> values,
                                    const std::vector<Expr>& within) {
  std::vector<Expr> loops = ir::find_all(graph, values, Op::loop);
  std::erase_if(loops, [&](Expr loop) { return graph[loop].loops != within || ir::is_guarded(graph, graph[loop]); });
  loops.resize(std::min(loops.size(), max_compared_loops));
  std::vector<LoopPair> pairs;
  for (auto later = loops.begin(); later != loops.end(); ++later) {
    const ir::Node& second = graph[*later];
    const std::vector<Expr> needed = ir::find_all(graph, second.operands, Op::loop);
    for (const Expr earlier : std::span(loops.begin(), later)) {
      const ir::Node& first = graph[earlier];
      if (graph[first.counter()].operands == graph[second.counter()].operands &&
          first.slots() + second.slots() <= cost::max_fused_slots && std::ranges::count(needed, earlier) == 0)
        pairs.push_back({earlier, *later});
    }
  }
  return pairs;
}

// The values with the pair as one loop over `counter`.
std::vector<Expr> with_one_loop(ir::Graph& graph, std::span<const Expr> values, const LoopPair& pair, Expr counter) {
  const ir::Node& first = graph[pair[0]];
  const ir::Node& second = graph[pair[1]];
  std::unordered_map<Expr, Expr> made{{first.counter(), counter}, {second.counter(), counter}};
  const auto rebuilt = [&](std::span<const Expr> roots, std::vector<Expr> before) {
    for (const Expr expr : ir::post_order(graph, roots)) {
      if (made.contains(expr)) continue;
      const ir::Node& node = graph[expr];
      std::vector<Expr> operands;
      for (const Expr operand : node.operands) operands.push_back(made.at(operand));
      const bool is_moved = (node.op == Op::carried && node.operands[0] == second.counter()) ||
                            (node.op == Op::result && node.operands[0] == pair[1]);
      made.emplace(expr, graph.make(node.op, node.type, node.payload + (is_moved ? first.slots() : 0), operands));
    }
    for (const Expr root : roots) before.push_back(made.at(root));
    return before;
  };
  std::vector<Expr> operands{counter};
  for (const std::span<const Expr> part : {first.initial(), second.initial(), first.next(), second.next()})
    operands = rebuilt(part, operands);
  made[pair[0]] = made[pair[1]] = graph.remake(first, operands);
  return rebuilt(values, {});
}

std::int64_t cost_within_loops(const ir::Graph& graph, std::span<const Expr> values) {
  std::int64_t sum = 0;
  for (const Expr expr : ir::post_order(graph, values)) {
    if (!graph[expr].loops.empty() && is_float(graph[expr].type) && ir::is_arithmetic(graph[expr].op))
      sum += ir::info(graph[expr].op).cost;
  }
  return sum;
}

// A long sum is a loop over blocks, so the loops just inside are joined too.
std::optional<std::vector<Expr>> with_a_pair_fused(ir::Graph& graph, std::span<const Expr> values) {
  const auto counter_for = [&](const LoopPair& pair) {
    return graph.counter(graph[graph[pair[0]].counter()].operands[0]);
  };
  for (const LoopPair& pair : fusible_pairs(graph, values, {})) {
    const Expr counter = counter_for(pair);
    std::vector<Expr> fused = with_one_loop(graph, values, pair, counter);
    if (const std::vector<LoopPair> inner = fusible_pairs(graph, fused, {counter}); !inner.empty())
      fused = with_one_loop(graph, fused, inner[0], counter_for(inner[0]));
    if (cost_within_loops(graph, fused) + cost::least_shared_by_loops <= cost_within_loops(graph, values)) return fused;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Expr> fuse_loops(ir::Graph& graph, std::vector<Expr> values) {
  while (const auto fused = with_a_pair_fused(graph, values)) values = *fused;
  return values;
}

}  // namespace weft::compiler
