#include <set>

#include "api/handles.hpp"
#include "base/errors.hpp"
#include "compiler/planner.hpp"
#include "frontends/graph/graph.hpp"
#include "services/driver/run.hpp"
#include "services/server/work/orders.hpp"
#include "weft/source.hpp"

namespace weft::server {
namespace {

// The planner knows nothing of nodes, so the graph up to each node is planned separately. A node counts as fused with a
// predecessor if its plan has no more kernels than the predecessor's.
Json fused_nodes(ProgramCache& cache, const Json& order, std::size_t kernels) {
  const std::string text = order.at("program");
  const graph::Graph graph = graph::parse_graph(text, "the graph");
  const Json document = Json::parse(text);
  const compiler::Machine machine = api::Handles::of(cache.devices(order).at(0))->machine();
  std::map<std::int64_t, std::size_t> counts;
  std::map<std::int64_t, std::int64_t> leaders;
  for (const graph::Node& node : graph.nodes) {
    leaders[node.id] = kernels == 1 ? graph.nodes[0].id : node.id;
    if (kernels == 1) continue;
    const Program part = program_for(cache, part_up_to(cache, document, node.id, order), order);
    counts[node.id] = compiler::make_plan(api::Handles::of(part), machine).kernels.size();
    for (const graph::Arrow& arrow : graph.arrows) {
      if (arrow.to.node != node.id || counts.at(arrow.from.node) < counts[node.id]) continue;
      const std::int64_t joined = leaders[arrow.from.node];
      for (auto& [member, leader] : leaders) leader = leader == joined ? node.id : leader;
    }
  }
  std::map<std::int64_t, Json> groups;
  for (const auto& [member, leader] : leaders) groups[leader].push_back(member);
  Json list = Json::array();
  for (const auto& [leader, members] : groups) {
    if (members.size() > 1) list.push_back(members);
  }
  return list;
}

}  // namespace

Program program_for(ProgramCache& cache, const Part& part, const Json& order) {
  std::vector<catalog::InputType> types;
  for (const catalog::Port& port : part.entry.inputs) {
    const std::optional<std::string> path = path_for(order, port, types.size());
    types.push_back(path ? cache.input(port, *path).given() : catalog::example_for(port));
  }
  return catalog::instantiate(part.entry, types, {part.entry.parameters, part.settings}).program;
}

Json explain(ProgramCache& cache, const Json& order) {
  const std::string text = order.at("program");
  const std::string form = order.value("emit", "plan");
  const std::vector<std::string> settings = order.at("settings");
  const catalog::Entry entry = cache.entry(text, settings);
  for (const Json& input : order.at("inputs")) {
    if (!input.value("port", "").empty()) find_port(entry.inputs, input.at("port"), "input");
  }
  const Program program = program_for(cache, {entry, settings}, order);
  const Executable executable = cache.executable({program}, order);
  Json reply{{"text", driver::needs_no_device(form) ? driver::source_of(program, form) : executable.explain(form)},
             {"kernels", executable.kernels()}};
  if (form == "plan")
    reply["fused"] =
        text.find('{') != std::string::npos ? fused_nodes(cache, order, executable.kernels()) : Json::array();
  return reply;
}

std::optional<std::string> path_for(const Json& order, const catalog::Port& port, std::size_t place) {
  for (std::size_t k = 0; const Json& input : order.value("inputs", Json::array())) {
    const std::string name = input.at("port");
    if (name.empty() ? k == place : name == port.name || name == port.alias) return input.at("path");
    ++k;
  }
  return std::nullopt;
}

Part part_up_to(ProgramCache& cache, const Json& graph, std::int64_t node, const Json& order) {
  std::multimap<std::int64_t, Json> arrows;
  for (const Json& arrow : graph.value("arrows", Json::array())) arrows.emplace(arrow.at("input").at(0), arrow);
  Json pruned{{"weft", graph.value("weft", Json(1))},
              {"kernels", Json::object()},
              {"nodes", Json::array()},
              {"arrows", Json::array()}};
  std::set<std::int64_t> kept{node};
  for (std::vector<std::int64_t> open{node}; !open.empty();) {
    const auto [first, end] = arrows.equal_range(open.back());
    open.pop_back();
    for (auto arrow = first; arrow != end; ++arrow) {
      pruned["arrows"].push_back(arrow->second);
      if (const std::int64_t from = arrow->second.at("output").at(0); kept.insert(from).second) open.push_back(from);
    }
  }
  const Json kernels = graph.value("kernels", Json::object());
  for (const Json& each : graph.at("nodes")) {
    if (!kept.contains(each.is_array() ? each.at(0) : each.at("id"))) continue;
    const Json& content = each.is_array() ? each.at(1) : each;
    // Keep only the keys that affect the result, so that moving a node in the editor does not change the cache key.
    Json bare = Json::object();
    for (const char* key : {"kernel", "use", "set", "program"}) {
      if (content.contains(key)) bare[key] = content[key];
    }
    pruned["nodes"].push_back({each.is_array() ? each.at(0) : each.at("id"), bare});
    const Json name = content.value("kernel", Json());
    if (name.is_string() && kernels.contains(name))
      pruned["kernels"][name.get<std::string>()] = kernels[name.get<std::string>()];
  }
  if (pruned["nodes"].empty()) refuse("the graph has no node {}", node);
  std::vector<std::string> settings = order.at("settings");
  std::erase_if(settings, [&](const std::string& setting) {
    return std::ranges::none_of(kept, [&](std::int64_t id) { return setting.starts_with(std::to_string(id) + "."); });
  });
  return {cache.entry(client::to_text(pruned), settings), settings};
}

}  // namespace weft::server
