#include "compiler/planner.hpp"

#include "compiler/accesses.hpp"
#include "compiler/assign_buffers.hpp"
#include "compiler/copy_windows.hpp"
#include "compiler/find_reads.hpp"
#include "compiler/fuse_loops.hpp"
#include "compiler/fuse_updates.hpp"
#include "compiler/guard_inner_loops.hpp"
#include "compiler/loop_reductions.hpp"
#include "compiler/make_nests.hpp"
#include "compiler/measure.hpp"
#include "compiler/merge_stages.hpp"
#include "compiler/parallelise_loops.hpp"
#include "compiler/plan_contractions.hpp"
#include "compiler/predicate_updates.hpp"
#include "compiler/remove_checks.hpp"
#include "compiler/schedule/choose_schedule.hpp"
#include "compiler/share_definitions.hpp"
#include "compiler/transpose_operands.hpp"
#include "compiler/unroll.hpp"
#include "ir/rewrite.hpp"
#include "ir/validate.hpp"

namespace weft::compiler {
namespace {

// Makes steps of the definitions. They keep their order, so a check still comes before whatever it guards.
class StepMaker {
 public:
  StepMaker(Plan& plan, const Machine& machine, Fusion fusion)
      : plan_(plan),
        program_(plan.program),
        machine_(machine),
        fusion_(std::move(fusion)),
        inline_loads_(program_, [this](ir::ArrayId array) { return fusion_.inlined[program_.definer[slot(array)]]; }) {}

  std::vector<Step> steps_for(const std::vector<std::size_t>& places) {
    std::vector<Step> steps;
    for (const std::size_t place : places) {
      if (const auto kernel = fusion_.kernels.find(place); kernel != fusion_.kernels.end()) {
        if (machine_.effort == Effort::full) optimise(kernel->second, steps);
        launch(std::move(kernel->second), steps);
      } else {
        const ir::Definition definition = program_.definitions[place];
        std::visit([&](const auto& operation) { add(operation, definition, steps); }, definition.operation);
      }
    }
    return steps;
  }

 private:
  using Results = std::vector<ir::ArrayId>;

  // The passes over one kernel, in order.
  void optimise(Kernel& kernel, std::vector<Step>& steps) {
    for (Stage& stage : kernel.stages) {
      stage.values = inline_loads_(stage.values);
      stage.values = guard_inner_loops(program_.graph, stage.values);
      stage.values = unroll(program_, stage.values);
      stage.values = fuse_loops(program_.graph, stage.values);
      stage.values = resolve_unpaddable_edges(program_, stage.values);
    }
    // Merging would widen the halos that local memory was sized for.
    if (!machine_.has_local_memory()) merge_stages(program_.graph, kernel);
    if (machine_.copies_windows) copy_windows(program_, machine_, kernel);
    for (Kernel& copy : transpose_operands(program_, kernel)) launch(std::move(copy), steps);
  }

  void launch(Kernel kernel, std::vector<Step>& steps) {
    for (Stage& stage : kernel.stages) {
      stage.accesses = find_accesses(program_.graph, stage.values);
      stage.work = work_per_element(program_.graph, stage.values);
    }
    steps.push_back({Launch{plan_.kernels.size()}});
    plan_.kernels.push_back(std::move(kernel));
  }

  ir::Expr inlined(ir::Expr value) { return inline_loads_({&value, 1})[0]; }

  // A condition that reads arrays gets a Let, so that a loop or a branch has only sizes to evaluate.
  ir::Expr as_size(ir::Expr condition, std::vector<Step>& steps) {
    const ir::Expr value = inlined(condition);
    if (program_.graph.is_size(value)) return value;
    const ir::Expr variable = program_.declare({ir::Variable::Kind::computed, "", DType::boolean});
    steps.push_back({ir::Let{program_.variable_of(variable), value}});
    return variable;
  }

  // Other definitions need no step: they are inputs or constants, inlined, part of another kernel, or unused.
  template <class Operation>
  static void add(const Operation& /*operation*/, const ir::Definition& /*definition*/, std::vector<Step>& /*steps*/) {}

  static void add(const ir::Factorise& factorise, const ir::Definition& definition, std::vector<Step>& steps) {
    steps.push_back({Factorise{factorise, definition.results}});
  }

  void add(const ir::Let& let, const ir::Definition& /*definition*/, std::vector<Step>& steps) {
    steps.push_back({ir::Let{let.variable, inlined(let.value)}});
  }

  void add(ir::Check check, const ir::Definition& definition, std::vector<Step>& steps) {
    check.condition = inlined(check.condition);
    for (ir::Expr& detail : check.details) detail = inlined(detail);
    if (program_.graph.as_integer(check.condition) != 1)
      steps.push_back({Check{std::move(check), definition.location}});
  }

  void add(const ir::Loop& source, const ir::Definition& definition, std::vector<Step>& steps) {
    const Results& results = definition.results;
    const auto count = std::ssize(source.initial);
    const Results& yields = source.body.yields;
    Loop loop{.count = source.count,
              .index = source.index,
              .initial = source.initial,
              .carried = program_.carried_by(source),
              .body = {steps_for(source.body.definitions), {yields.begin(), yields.begin() + count}},
              .results = {results.begin(), results.begin() + count},
              .joined = {results.begin() + count, results.end()}};
    for (auto k = count; k < std::ssize(results); ++k) loop.body.steps.push_back({Append{results[k], yields[k]}});
    loop.stop = as_size(source.stop, loop.body.steps);
    steps.push_back({std::move(loop)});
  }

  void add(const ir::Branch& source, const ir::Definition& definition, std::vector<Step>& steps) {
    Branch branch{.condition = as_size(source.condition, steps), .results = definition.results};
    for (const std::size_t arm : {0, 1})
      branch.arms.at(arm) = {steps_for(source.arms.at(arm).definitions), source.arms.at(arm).yields};
    steps.push_back({std::move(branch)});
  }

  Plan& plan_;
  ir::Program& program_;
  const Machine& machine_;
  Fusion fusion_;
  ir::Inliner inline_loads_;
};

}  // namespace

// The passes, in order.
Plan make_plan(ir::Program program, const Machine& machine) {
  Plan plan{std::move(program)};
  plan_contractions(plan.program, machine);
  loop_reductions(plan.program);
  if (machine.effort == Effort::full) {
    remove_checks(plan.program);
    predicate_updates(plan.program);
    parallelise_loops(plan.program);
    share_definitions(plan.program);
  }
  ir::validate(plan.program, "a pass before fusion");
  const std::vector<std::size_t> top_level = plan.program.top_level;  // Later passes add arrays of their own.
  plan.steps = StepMaker(plan, machine, fuse(plan.program, machine)).steps_for(top_level);
  find_reads(plan);
  if (machine.fuses_updates) fuse_updates(plan);
  assign_buffers(plan);
  make_nests(plan, machine.nests);
  if (machine.processor) choose_schedule(plan, *machine.processor);
  return plan;
}

}  // namespace weft::compiler
