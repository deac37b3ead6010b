#include "runtime/ranges/rowwise.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

#include "compiler/accesses.hpp"
#include "ir/index/polynomial.hpp"

namespace weft::runtime {
namespace {

using ir::ArrayId;

// A check of every element compares the maximum of its witness array (see frontends/array/checks.hpp) with the least
// int64. Of all checks that rest on a reduction, only that kind holds for the whole exactly if it holds for each part.
std::optional<ArrayId> witness_of(const ir::Graph& graph, const compiler::Step& step) {
  const auto* check = std::get_if<compiler::Check>(&step.action);
  if (check == nullptr || graph[check->condition].op != ir::Op::eq) return std::nullopt;
  const std::vector<ir::Expr>& sides = graph[check->condition].operands;
  for (const int side : {0, 1}) {
    if (graph[sides[side]].op == ir::Op::load && graph[sides[side]].operands.empty() &&
        graph.as_integer(sides[1 - side]) == std::numeric_limits<std::int64_t>::min())
      return graph[sides[side]].array();
  }
  return std::nullopt;
}

bool can_be_partial(const ir::Program& program, const compiler::Kernel& kernel, const Split& split) {
  if (split.axis != 0) return false;
  if (split.join == Join::in_order) return split.result_axis == 0;
  return split.join == Join::by_reduction && std::get<ir::Reduce>(kernel.collective).kind == ir::Reduction::max &&
         std::ranges::count(program.outputs, kernel.results[0], &ir::Output::array) == 0 &&
         program[kernel.results[0]].shape.empty();
}

bool reads_own_rows(Phase& phase, const Operand& operand) {
  return operand.first_axis() == 0 && halo_of(phase, operand) == std::pair<std::int64_t, std::int64_t>(0, 0) &&
         std::ranges::none_of(operand.axes[0].reads, [](const Operand::Read& read) { return read.edge.has_value(); });
}

}  // namespace

std::optional<std::pair<std::int64_t, std::int64_t>> halo_of(Phase& phase, const Operand& operand) {
  ir::Graph& graph = phase.program.graph;
  std::int64_t before = 0;
  std::int64_t after = 0;
  for (const Operand::Read& read : operand.axes[0].reads) {
    const compiler::Window window = ir::window_of(graph, graph.sub(read.position, phase.bounds[0].origin));
    const auto low = window.bounded ? graph.as_integer(window.low) : std::nullopt;
    const auto high = window.bounded ? graph.as_integer(window.high) : std::nullopt;
    if (!low || !high || window.scale != 1) return std::nullopt;
    before = std::max(before, -*low);
    after = std::max(after, *high);
  }
  return std::pair(before + phase.split.halo, after + phase.split.halo);
}

std::set<std::size_t> find_rowwise(const compiler::Plan& plan) {
  std::set<std::size_t> rowwise;
  std::set<ArrayId> needed_whole;
  const auto is_needed_whole = [&](ArrayId array) { return needed_whole.contains(array); };
  for (const compiler::Step& step : std::views::reverse(plan.steps)) {
    const auto* launch = std::get_if<compiler::Launch>(&step.action);
    if (launch == nullptr) {
      std::ranges::copy_if(step.reads, std::inserter(needed_whole, needed_whole.end()),
                           [&](ArrayId array) { return array != witness_of(plan.program.graph, step); });
      continue;
    }
    const compiler::Kernel& kernel = plan.kernels[launch->kernel];
    Phase phase = make_phase(plan.program, kernel);
    if (!can_be_partial(plan.program, kernel, phase.split) || std::ranges::any_of(kernel.results, is_needed_whole)) {
      needed_whole.insert(step.reads.begin(), step.reads.end());
      continue;
    }
    rowwise.insert(launch->kernel);
    for (const Operand& operand : phase.operands) {
      if (!reads_own_rows(phase, operand)) needed_whole.insert(operand.array);
    }
  }
  return rowwise;
}

}  // namespace weft::runtime
