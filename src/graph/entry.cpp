#include "graph/entry.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "graph/nodes.hpp"
#include "weft/weft.hpp"

namespace weft::graph {
namespace {

using catalog::Entry;
using catalog::Port;
using catalog::Role;

// Runs the action, and tells where any refusal came from.
template <class Action>
auto at(const std::string& place, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    refuse("{}: {}", place, error.what());
  }
}

struct Member {
  Node node;
  Entry entry;

  std::string prefix() const { return std::to_string(node.id) + "."; }
};

class Composition {
 public:
  Composition(const Graph& graph, std::span<const std::string> assignments) : source_(graph.source) {
    std::map<std::string, lift::Lifted> lifted;
    for (const Node& node : graph.nodes) {
      places_[node.id] = members_.size();
      members_.push_back({node, at(place_of(node), [&] { return entry_for(graph, node, assignments, lifted); })});
    }
    std::set<End> feeding;
    for (const Arrow& arrow : graph.arrows) {
      at(source_ + ": " + arrow.path,
         [&] { return find(arrow.from, &Entry::outputs), find(arrow.to, &Entry::inputs); });
      arrows_.emplace(arrow.to, arrow);
      feeding.insert(arrow.from);
    }
    for (const Member& member : members_) {
      for (const Port& port : member.entry.inputs) {
        if (!arrows_.contains({member.node.id, port.name})) inputs_.push_back({member.node.id, port.name});
      }
      for (const Port& port : member.entry.outputs) {
        if (!feeding.contains({member.node.id, port.name})) outputs_.push_back({member.node.id, port.name});
      }
    }
    if (outputs_.empty()) refuse("{}: it has no output", source_);
    std::ranges::sort(inputs_);
    std::ranges::sort(outputs_);
  }

  Entry describe() const {
    Entry entry{source_, fmt::format("a graph of {} node{}", members_.size(), members_.size() == 1 ? "" : "s"), role(),
                ports_for(inputs_, &Entry::inputs), ports_for(outputs_, &Entry::outputs)};
    for (const Member& member : members_) {
      for (catalog::Parameter parameter : member.entry.parameters) {
        for (const std::string& setting : member.node.settings) {
          if (setting.starts_with(parameter.name + "="))
            parameter.default_text = setting.substr(parameter.name.size() + 1);
        }
        parameter.name = member.prefix() + parameter.name;
        entry.parameters.push_back(parameter);
      }
    }
    return entry;
  }

  std::vector<Array> operator()(std::span<const Array> inputs, const catalog::Context& context) const {
    std::map<End, Array> given;
    std::map<End, Array> made;
    std::optional<Array> note;
    for (std::size_t k = 0; k < inputs.size(); ++k) given.emplace(inputs_[k], inputs[k]);
    for (const Member& member : members_) {
      std::vector<Array> arrays;
      for (const Port& port : member.entry.inputs) {
        const End end{member.node.id, port.name};
        arrays.push_back(given.contains(end) ? given.at(end)
                                             : along(arrows_.at(end), made.at(arrows_.at(end).from), port));
      }
      const catalog::Settings settings = context.settings.within(member.prefix());
      const std::vector<Array> results = at(place_of(member.node), [&] {
        return member.entry.build(
            arrays, {settings, context.parameters, context.is_spectrum, context.prefix + member.prefix()});
      });
      for (std::size_t k = 0; k < member.entry.outputs.size(); ++k)
        made.emplace(End{member.node.id, member.entry.outputs[k].name}, results[k]);
      if (member.node.id == outputs_[0].node && results.size() > member.entry.outputs.size()) note = results.back();
    }
    std::vector<Array> outputs;
    for (const End& end : outputs_) outputs.push_back(made.at(end));
    if (note && (role() == Role::picker || role() == Role::sampler)) outputs.push_back(*note);
    return outputs;
  }

 private:
  std::string place_of(const Node& node) const { return fmt::format("{}: {}", source_, node.label()); }
  const Member& member_of(const End& end) const { return members_[places_.at(end.node)]; }

  static Entry entry_for(const Graph& graph, const Node& node, std::span<const std::string> assignments,
                         std::map<std::string, lift::Lifted>& lifted) {
    Entry entry;
    if (node.kind == Node::Kind::kernel) {
      const lift::Kernel& kernel = graph.kernels.at(node.content);
      if (!lifted.contains(node.content)) lifted.emplace(node.content, lift::lift(kernel));
      std::set<std::string> set;
      for (const std::string& each : node.settings) set.insert(each.substr(0, each.find('=')));
      const std::string prefix = std::to_string(node.id) + ".";
      for (const std::string& each : assignments) {
        if (each.starts_with(prefix)) set.insert(each.substr(prefix.size(), each.find('=') - prefix.size()));
      }
      entry = kernel_entry(kernel, lifted.at(node.content), node.label(), set);
    } else {
      entry = node.kind == Node::Kind::standard ? catalog::find_entry(node.content)
                                                : saved_entry(node.content, node.label());
    }
    at(node.path + "/set", [&] { return catalog::Settings(entry.parameters, node.settings); });
    return entry;
  }

  const Port& find(const End& end, std::vector<Port> Entry::* side) const {
    const Member& member = member_of(end);
    std::vector<std::string> names;
    for (const Port& port : member.entry.*side) {
      if (port.name == end.point) return port;
      names.push_back(port.name);
    }
    refuse("{}: {}", member.node.label(), unknown_name(side == &Entry::inputs ? "input" : "output", end.point, names));
  }

  std::vector<Port> ports_for(const std::vector<End>& ends, std::vector<Port> Entry::* side) const {
    std::map<std::string, int> uses;
    for (const End& end : ends) ++uses[end.point];
    std::vector<Port> ports;
    for (const End& end : ends) {
      Port& port = ports.emplace_back(find(end, side));
      port.name = end.name();
      if (uses.at(end.point) == 1) port.alias = end.point;
      for (std::vector<catalog::Axis>& axes : port.shapes) {
        for (catalog::Axis& axis : axes) axis.name = member_of(end).prefix() + axis.name;
      }
    }
    return ports;
  }

  // A graph with one result is treated as the standard programs at its ends would be.
  Role role() const {
    if (outputs_.size() != 1) return Role::other;
    const Role last = member_of(outputs_[0]).entry.role;
    if (last == Role::sampler) return last;
    if (inputs_.size() != 1 || inputs_[0].point != "signal") return Role::other;
    return last == Role::picker && outputs_[0].node == inputs_[0].node ? Role::picker : Role::filter;
  }

  // The array as the port at the arrow's head takes it.
  Array along(const Arrow& arrow, Array elements, const Port& port) const {
    return at(source_ + ": " + arrow.path, [&] {
      if (port.width == 0)
        return catalog::converted_for(port, catalog::reshaped_for(port, elements, arrow.from.name()),
                                      arrow.from.name());
      if (is_complex(elements.dtype())) elements = stack({real(elements), imag(elements)}, -1);
      if (elements.dtype() != port.type) {
        refuse("{} gives {}, but {} takes {}; an arrow joins points of one base type", arrow.from.name(),
               lift::type_name(elements.dtype(), 1), arrow.to.name(), lift::type_name(port.type, port.width));
      }
      return elements;
    });
  }

  std::string source_;
  std::vector<Member> members_;
  std::map<std::int64_t, std::size_t> places_;
  std::map<End, Arrow> arrows_;  // By their heads.
  std::vector<End> inputs_;
  std::vector<End> outputs_;
};

}  // namespace

Entry as_entry(const Graph& graph, std::span<const std::string> assignments) {
  const auto composition = std::make_shared<const Composition>(graph, assignments);
  Entry entry = composition->describe();
  entry.build = [composition](std::span<const Array> inputs, const catalog::Context& context) {
    return (*composition)(inputs, context);
  };
  return entry;
}

bool names_a_graph(const std::string& name) { return name.find_first_of("./") != std::string::npos; }

Entry open_program(const std::string& name, std::span<const std::string> assignments) {
  return names_a_graph(name) ? as_entry(read_graph(name), assignments) : catalog::find_entry(name);
}

}  // namespace weft::graph
