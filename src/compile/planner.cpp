#include "compile/planner.hpp"

#include <algorithm>
#include <ranges>

#include "compile/accesses.hpp"
#include "compile/loop_reductions.hpp"
#include "compile/measure.hpp"
#include "compile/merge_stages.hpp"
#include "compile/unroll.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"
#include "ir/validate.hpp"

namespace weft::compiler {
namespace {

void optimise(ir::Program& program, Kernel& kernel, ir::Inliner& inline_loads) {
  for (Stage& stage : kernel.stages) {
    stage.values = inline_loads(stage.values);
    stage.values = unroll(program, stage.values);
    stage.values = resolve_unpaddable_edges(program, stage.values);
  }
  merge_stages(program.graph, kernel);
}

void analyse(ir::Graph& graph, Kernel& kernel) {
  for (Stage& stage : kernel.stages) {
    stage.accesses = find_accesses(graph, stage.values);
    stage.work = work_per_element(graph, stage.values);
  }
}

// What a step reads or writes.
std::vector<ir::ArrayId> arrays_of(const Plan& plan, const Step& step) {
  std::vector<ir::ArrayId> arrays;
  const auto add_loads = [&](const std::vector<ir::Expr>& values) {
    const ir::Graph& graph = plan.program.graph;
    for (const ir::Expr load : ir::find_all(graph, values, ir::Op::load)) arrays.push_back(graph[load].array());
  };
  std::visit(ir::Overloaded{[&](const Launch& launch) {
                              const Kernel& kernel = plan.kernels[launch.kernel];
                              arrays = kernel.results;
                              for (const Stage& stage : kernel.stages) add_loads(stage.values);
                              if (const auto* select = std::get_if<ir::Select>(&kernel.collective)) {
                                arrays.push_back(select->source);
                              }
                            },
                            [&](const auto& on_host) { add_loads(ir::expressions_of(on_host)); }},
             step.action);
  return arrays;
}

void find_last_uses(Plan& plan) {
  std::vector<bool> is_temporary(plan.program.arrays.size());
  for (const Kernel& kernel : plan.kernels) {
    for (const ir::ArrayId result : kernel.results) is_temporary[slot(result)] = true;
  }
  for (const ir::Output& output : plan.program.outputs) is_temporary[slot(output.array)] = false;
  for (Step& step : std::views::reverse(plan.steps)) {
    for (const ir::ArrayId array : arrays_of(plan, step)) {
      if (is_temporary[slot(array)]) step.last_uses.push_back(array);
      is_temporary[slot(array)] = false;
    }
  }
}

}  // namespace

Plan make_plan(ir::Program program, Effort effort) {
  Plan plan{std::move(program)};
  if (effort == Effort::full) {
    loop_reductions(plan.program);
    ir::validate(plan.program, "loop_reductions");
  }
  Fusion fusion = fuse(plan.program, effort);
  ir::Inliner inline_loads(plan.program,
                           [&](ir::ArrayId array) { return fusion.inlined[plan.program.definer[slot(array)]]; });

  // Steps keep the order of the definitions, so a check still comes before whatever it guards.
  for (std::size_t position = 0; position < fusion.inlined.size(); ++position) {
    const ir::Operation& operation = plan.program.definitions[position].operation;
    const auto kernel = fusion.kernels.find(position);
    if (kernel != fusion.kernels.end()) {
      if (effort == Effort::full) optimise(plan.program, kernel->second, inline_loads);
      analyse(plan.program.graph, kernel->second);
      plan.steps.push_back({Launch{plan.kernels.size()}});
      plan.kernels.push_back(std::move(kernel->second));
    } else if (const auto* let = std::get_if<ir::Let>(&operation)) {
      plan.steps.push_back({ir::Let{let->variable, inline_loads({&let->value, 1})[0]}});
    } else if (const auto* check = std::get_if<ir::Check>(&operation)) {
      const ir::Expr condition = inline_loads({&check->condition, 1})[0];
      plan.steps.push_back({ir::Check{check->fatal, condition, check->message, inline_loads(check->details)}});
    }
  }
  find_last_uses(plan);
  return plan;
}

}  // namespace weft::compiler
