#include "compiler/explain.hpp"

#include <algorithm>

#include "api/handles.hpp"
#include "compiler/planner.hpp"
#include "services/driver/run.hpp"
#include "services/server/work/orders.hpp"

namespace weft::server {
namespace {

// For each kernel that does work of several nodes, those. A definition's location begins with its node's label.
Json fused_nodes(const compiler::Plan& plan, const graph::Graph& graph) {
  std::vector<std::set<std::int64_t>> groups;
  for (const compiler::Kernel& kernel : plan.kernels) {
    const std::set<ir::Location> locations = work_fused_into(plan, kernel);
    std::set<std::int64_t> group;
    for (const graph::Node& node : graph.nodes) {
      const auto first = locations.lower_bound(node.label());
      if (first != locations.end() && first->starts_with(node.label())) group.insert(node.id);
    }
    if (group.size() > 1 && std::ranges::count(groups, group) == 0) groups.push_back(group);
  }
  return groups;
}

// An input with no file gets an example.
Program program_for(ProgramCache& cache, const catalog::Entry& entry, const driver::Request& request) {
  std::vector<Diagnostic> faults;
  std::vector<catalog::InputType> types;
  for (const std::optional<driver::Sample>& sample : samples_so_far(cache, entry, request, faults))
    types.push_back(sample ? sample->inputs[0].given() : catalog::example_for(entry.inputs[types.size()]));
  if (!faults.empty()) throw ProgramError(faults);
  return catalog::instantiate(entry, types, {entry.parameters, request.settings}).program;
}

}  // namespace

Json explain(ProgramCache& cache, const Json& order) {
  const std::string text = order.at("program");
  const std::string form = order.value("emit", "plan");
  const driver::Request request = request_in(order);
  const catalog::Entry entry = cache.entry(text, request.settings);
  const Program program = program_for(cache, entry, request);
  const Executable executable = cache.executable({program}, order);
  Json reply{{"text", driver::needs_no_device(form) ? driver::source_of(program, form) : executable.explain(form)},
             {"kernels", executable.kernels()}};
  if (form != "plan") return reply;
  const compiler::Machine machine = api::Handles::of(cache.devices(order).at(0))->machine();
  reply["fused"] = entry.nodes.empty() ? Json::array()
                                       : fused_nodes(compiler::make_plan(api::Handles::of(program), machine),
                                                     graph::parse_graph(text, "the graph"));
  return reply;
}

}  // namespace weft::server
