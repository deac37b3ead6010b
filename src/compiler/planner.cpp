#include "compiler/planner.hpp"

#include "compiler/accesses.hpp"
#include "compiler/copy_windows.hpp"
#include "compiler/guard_inner_loops.hpp"
#include "compiler/lifetimes.hpp"
#include "compiler/loop_reductions.hpp"
#include "compiler/measure.hpp"
#include "compiler/merge_stages.hpp"
#include "compiler/transpose_operands.hpp"
#include "compiler/unroll.hpp"
#include "ir/rewrite.hpp"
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

void optimise(Plan& plan, const Machine& machine, Kernel& kernel, ir::Inliner& inline_loads) {
  for (Stage& stage : kernel.stages) {
    stage.values = inline_loads(stage.values);
    stage.values = guard_inner_loops(plan.program.graph, stage.values);
    stage.values = unroll(plan.program, stage.values);
    stage.values = resolve_unpaddable_edges(plan.program, stage.values);
  }
  if (!machine.has_local_memory()) merge_stages(plan.program.graph, kernel);  // It would pass the reaches.
  if (machine.copies_windows) copy_windows(plan.program, machine, kernel);
  for (Kernel& copy : transpose_operands(plan.program, kernel)) append(plan, std::move(copy));
}

// The step, with its loads inlined, if the definition is the host's to do.
std::optional<ir::Definition> host_step(ir::Definition definition, ir::Inliner& inline_loads) {
  if (!definition.results.empty() && !std::holds_alternative<ir::Carry>(definition.operation)) return std::nullopt;
  for (ir::Expr* expr : ir::references_of(definition.operation).expressions) *expr = inline_loads({expr, 1})[0];
  return definition;
}

}  // namespace

Plan make_plan(ir::Program program, const Machine& machine) {
  Plan plan{std::move(program)};
  if (machine.effort == Effort::full) {
    loop_reductions(plan.program);
    ir::validate(plan.program, "loop_reductions");
  }
  Fusion fusion = fuse(plan.program, machine);
  ir::Inliner inline_loads(plan.program,
                           [&](ir::ArrayId array) { return fusion.inlined[plan.program.definer[slot(array)]]; });

  // Steps keep the order of the definitions, so a check still comes before whatever it guards.
  for (std::size_t position = 0; position < fusion.inlined.size(); ++position) {
    const auto kernel = fusion.kernels.find(position);
    if (kernel != fusion.kernels.end()) {
      if (machine.effort == Effort::full) optimise(plan, machine, kernel->second, inline_loads);
      append(plan, std::move(kernel->second));
    } else if (auto step = host_step(plan.program.definitions[position], inline_loads)) {
      plan.steps.push_back({std::move(*step)});
    }
  }
  find_last_uses(plan);
  return plan;
}

}  // namespace weft::compiler
