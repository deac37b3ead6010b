#include "compiler/lifetimes.hpp"

#include <algorithm>
#include <map>

#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

using ir::ArrayId;

struct Touched {
  std::vector<ArrayId> written;
  std::vector<ArrayId> read;
};

Touched touched_by(const Plan& plan, const Step& step) {
  Touched touched;
  std::vector<ir::Expr> values;
  if (const auto* launch = std::get_if<Launch>(&step.action)) {
    const Kernel& kernel = plan.kernels[launch->kernel];
    touched = {kernel.results, sources_of(kernel)};
    for (const Stage& stage : kernel.stages) values.insert(values.end(), stage.values.begin(), stage.values.end());
  } else {
    const auto& on_host = std::get<ir::Definition>(step.action);
    touched = {on_host.results, ir::sources_of(on_host.operation)};
    values = ir::expressions_of(on_host.operation);
  }
  const ir::Graph& graph = plan.program.graph;
  for (const ir::Expr load : ir::find_all(graph, values, ir::Op::load)) touched.read.push_back(graph[load].array());
  return touched;
}

template <class Operation>
const Operation* on_host(const Step& step) {
  const auto* definition = std::get_if<ir::Definition>(&step.action);
  return definition != nullptr ? std::get_if<Operation>(&definition->operation) : nullptr;
}

}  // namespace

int loop_depth_change(const Step& step) {
  return on_host<ir::Repeat>(step) != nullptr ? 1 : on_host<ir::Again>(step) != nullptr ? -1 : 0;
}

void find_last_uses(Plan& plan) {
  struct Life {
    int depth;  // Of the loops around the step that writes the array.
    std::size_t last;
  };
  std::map<ArrayId, Life> lives;
  // By depth: arrays from there that an inner loop has read. They live until the step after that loop.
  std::vector<std::vector<ArrayId>> held(1);
  for (std::size_t position = 0; position < plan.steps.size(); ++position) {
    const Step& step = plan.steps[position];
    const int depth = static_cast<int>(held.size()) - 1;
    const Touched touched = touched_by(plan, step);
    plan.steps[position].reads = touched.read;
    for (const ArrayId array : touched.written) lives[array] = {depth, position};
    for (const ArrayId array : touched.read) {
      const auto life = lives.find(array);
      if (life == lives.end()) continue;
      life->second.last = position;
      if (life->second.depth < depth) held[life->second.depth].push_back(array);
    }
    held.resize(held.size() + loop_depth_change(step));
    if (const auto* again = on_host<ir::Again>(step)) {
      for (const ArrayId array : held.back()) lives.at(array).last = position + 1;
      held.back().clear();
      for (const ArrayId next : again->next) lives.erase(next);
    }
  }
  for (const ir::Output& output : plan.program.outputs) lives.erase(output.array);
  for (const auto& [array, life] : lives) {
    if (life.last < plan.steps.size()) plan.steps[life.last].last_uses.push_back(array);
  }
}

}  // namespace weft::compiler
