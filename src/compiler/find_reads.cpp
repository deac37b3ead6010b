#include "compiler/find_reads.hpp"

#include <ranges>
#include <set>

#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

void find_reads_of(const Plan& plan, Step& step) {
  std::vector<ir::Expr> values = expressions_of(step);
  std::visit(ir::Overloaded{[&](const Launch& launch) {
                              const Kernel& kernel = plan.kernels[launch.kernel];
                              step.reads = sources_of(kernel);
                              for (const Stage& stage : kernel.stages)
                                values.insert(values.end(), stage.values.begin(), stage.values.end());
                            },
                            [&](const Append& append) { step.reads = {append.rows}; },
                            [&](const Factorise& factorise) { step.reads = {factorise.source}; },
                            [&](const Loop& loop) { step.reads = loop.initial; }, [](const auto&) {}},
             step.action);
  for (const ir::Expr load : ir::find_all(plan.program.graph, values, ir::Op::load))
    step.reads.push_back(plan.program.graph[load].array());
  for (Block& block : blocks_of(step)) {
    std::set<ir::ArrayId> outside(block.yields.begin(), block.yields.end());
    for (Step& inner : std::views::reverse(block.steps)) {
      find_reads_of(plan, inner);
      for (const ir::ArrayId result : results_of(plan, inner)) outside.erase(result);
      outside.insert(inner.reads.begin(), inner.reads.end());
    }
    if (const auto* loop = std::get_if<Loop>(&step.action)) {
      for (const ir::ArrayId carried : loop->carried) outside.erase(carried);
    }
    step.reads.insert(step.reads.end(), outside.begin(), outside.end());
  }
}

}  // namespace

void find_reads(Plan& plan) {
  for (Step& step : plan.steps) find_reads_of(plan, step);
}

}  // namespace weft::compiler
