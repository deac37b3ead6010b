#include "frontends/graph/members.hpp"

#include <algorithm>
#include <ranges>

#include "base/errors.hpp"
#include "frontends/graph/nodes.hpp"

namespace weft::graph {
namespace {

using Ids = std::set<std::int64_t>;

// The node's own settings, and the assignments that name it or no node.
std::vector<std::string> assignments_for(const Member& member, std::span<const std::string> assignments) {
  std::vector<std::string> own = member.node.settings;
  for (const std::string& each : assignments) {
    if (each.starts_with(member.prefix())) own.push_back(each.substr(member.prefix().size()));
    if (each.find('.') >= each.find('=')) own.push_back(each);
  }
  return own;
}

class EntryMaker {
 public:
  EntryMaker(const Graph& graph, const Environment& environment) : graph_(graph), environment_(environment) {}

  catalog::Entry operator()(const Node& node, std::span<const std::string> assignments) {
    catalog::Entry entry = node.kind == Node::Kind::kernel     ? of_kernel(node, assignments)
                           : node.kind == Node::Kind::standard ? environment_.find_program(node.content)
                           : node.kind == Node::Kind::saved
                               ? saved_entry(node.content, node.label())
                               : as_entry(*graph_.groups.at(node.content), assignments, environment_);
    located({.message = node.path + "/set", .pointer = node.path + "/set"},
            [&] { return catalog::Settings(entry.parameters, node.settings); });
    return entry;
  }

 private:
  catalog::Entry of_kernel(const Node& node, std::span<const std::string> assignments) {
    const Kernel& kernel = graph_.kernels.at(node.content);
    if (!lifted_.contains(node.content)) lifted_.emplace(node.content, opencl_c::lift(kernel, environment_.cache));
    std::set<std::string> set;
    for (const std::string& each : assignments) set.insert(each.substr(0, each.find('=')));
    return kernel_entry(kernel, lifted_.at(node.content), node.label(), set);
  }

  const Graph& graph_;
  const Environment& environment_;
  std::map<std::string, opencl_c::Lifted> lifted_;
};

// Adds the nodes that arrows lead to from those, or with the ends swapped, those that they come from.
Ids closure_of(const Graph& graph, Ids ids, End Arrow::* tail, End Arrow::* head) {
  std::multimap<std::int64_t, std::int64_t> next;
  for (const Arrow& arrow : graph.arrows) next.emplace((arrow.*tail).node, (arrow.*head).node);
  for (std::vector open(ids.begin(), ids.end()); !open.empty();) {
    auto [step, end] = next.equal_range(open.back());
    for (open.pop_back(); step != end; ++step) {
      if (ids.insert(step->second).second) open.push_back(step->second);
    }
  }
  return ids;
}

// An input that reaches a signal's port, through nodes that keep its points, is a signal too.
void pass_uses_back(const Graph& graph, std::vector<Member>& members) {
  std::map<End, std::int64_t> feeders;
  for (const Arrow& arrow : graph.arrows) feeders.emplace(arrow.to, arrow.from.node);
  std::map<std::int64_t, catalog::Use> of_outputs;
  for (Member& member : std::views::reverse(members)) {
    for (catalog::Port& port : member.entry.inputs) {
      if (port.use != catalog::Use::array) port.use = std::max(port.use, of_outputs[member.node.id]);
      if (!is_along_an_axis(port.use)) continue;
      for (const std::string& name : {port.name, port.alias}) {
        if (const auto feeder = feeders.find({member.node.id, name}); feeder != feeders.end())
          of_outputs[feeder->second] = std::max(of_outputs[feeder->second], port.use);
      }
    }
  }
}

}  // namespace

std::vector<Member> members_of(const Graph& graph, std::span<const std::string> assignments,
                               const Environment& environment, std::optional<std::int64_t> last) {
  Ids kept;
  for (const Node& node : graph.nodes) kept.insert(node.id);
  if (last && !kept.contains(*last)) refuse("it has no node {}", *last);
  if (last) kept = closure_of(graph, {*last}, &Arrow::to, &Arrow::from);
  const Ids reached = closure_of(graph, kept, &Arrow::from, &Arrow::to);

  EntryMaker make_entry(graph, environment);
  std::vector<Member> members;
  for (const Node& node : graph.nodes) {
    if (!reached.contains(node.id)) continue;
    Member member{node};
    try {
      member.entry = located(member.place(), [&] { return make_entry(node, assignments_for(member, assignments)); });
      members.push_back(std::move(member));
    } catch (const InputError&) {
      if (kept.contains(node.id)) throw;
    }
  }
  pass_uses_back(graph, members);
  std::erase_if(members, [&](const Member& member) { return !kept.contains(member.node.id); });
  return members;
}

}  // namespace weft::graph
