#include "compile/planner.hpp"

#include <algorithm>
#include <ranges>

#include "compile/accesses.hpp"
#include "compile/loop_reductions.hpp"
#include "compile/measure.hpp"
#include "compile/merge_stages.hpp"
#include "compile/transpose_operands.hpp"
#include "compile/unroll.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"
#include "ir/validate.hpp"

namespace weft::compiler {
namespace {

void append(Plan& plan, Kernel kernel) {
  for (Stage& stage : kernel.stages) {
    stage.accesses = find_accesses(plan.program.graph, stage.values);
    stage.work = work_per_element(plan.program.graph, stage.values);
  }
  plan.steps.push_back({Launch{plan.kernels.size()}});
  plan.kernels.push_back(std::move(kernel));
}

void optimise(Plan& plan, Kernel& kernel, ir::Inliner& inline_loads) {
  for (Stage& stage : kernel.stages) {
    stage.values = inline_loads(stage.values);
    stage.values = unroll(plan.program, stage.values);
    stage.values = resolve_unpaddable_edges(plan.program, stage.values);
  }
  merge_stages(plan.program.graph, kernel);
  for (Kernel& copy : transpose_operands(plan.program, kernel)) append(plan, std::move(copy));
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
    const ir::Operation operation = plan.program.definitions[position].operation;
    const auto kernel = fusion.kernels.find(position);
    if (kernel != fusion.kernels.end()) {
      if (effort == Effort::full) optimise(plan, kernel->second, inline_loads);
      append(plan, std::move(kernel->second));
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
