#include "frontends/graph/entry.hpp"

#include <algorithm>
#include <ranges>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "frontends/graph/nodes.hpp"
#include "weft/weft.hpp"

namespace weft::graph {
namespace {

using catalog::Entry;
using catalog::Labelled;
using catalog::Port;
using catalog::Use;

// Runs the action, and prefixes the message of any InputError with `place`.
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
  Composition(const Graph& graph, std::span<const std::string> assignments, const Environment& environment)
      : source_(graph.source) {
    std::map<std::string, opencl_c::Lifted> lifted;
    for (const Node& node : graph.nodes) {
      places_[node.id] = members_.size();
      members_.push_back(
          {node, at(place_of(node), [&] { return entry_for(graph, node, assignments, environment, lifted); })});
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
    Entry entry{source_, fmt::format("a graph of {} node{}", members_.size(), members_.size() == 1 ? "" : "s"),
                ports_for(inputs_, &Entry::inputs), ports_for(outputs_, &Entry::outputs)};
    const std::set<std::int64_t> feeders = nodes_that_feed_a_signal();
    for (std::size_t k = 0; Port & port : entry.inputs) {
      const bool feeds = feeders.contains(inputs_[k++].node);
      if (port.use != Use::signal) port.use = port.use != Use::array && feeds ? Use::signal : Use::array;
    }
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

  std::vector<Labelled> operator()(std::span<const Labelled> inputs, const catalog::Context& context) const {
    std::map<End, Labelled> given;
    std::map<End, Labelled> made;
    for (std::size_t k = 0; k < inputs.size(); ++k) given.emplace(inputs_[k], inputs[k]);
    for (const Member& member : members_) {
      std::vector<Labelled> arrays;
      for (const Port& port : member.entry.inputs) {
        const End end{member.node.id, port.name};
        const Labelled& source = given.contains(end) ? given.at(end) : made.at(arrows_.at(end).from);
        arrays.emplace_back(given.contains(end) ? Array(source) : along(arrows_.at(end), source, port), source.labels);
      }
      const catalog::Settings settings = context.settings.within(member.prefix());
      const std::vector<Labelled> results = at(place_of(member.node), [&] {
        return member.entry.build(
            arrays, {settings, context.parameters, context.is_spectrum, context.prefix + member.prefix()});
      });
      for (std::size_t k = 0; k < member.entry.outputs.size(); ++k)
        made.emplace(End{member.node.id, member.entry.outputs[k].name}, results[k]);
    }
    std::vector<Labelled> outputs;
    for (const End& end : outputs_) outputs.push_back(made.at(end));
    return outputs;
  }

 private:
  std::string place_of(const Node& node) const { return fmt::format("{}: {}", source_, node.label()); }
  const Member& member_of(const End& end) const { return members_[places_.at(end.node)]; }

  static Entry entry_for(const Graph& graph, const Node& node, std::span<const std::string> assignments,
                         const Environment& environment, std::map<std::string, opencl_c::Lifted>& lifted) {
    Entry entry;
    if (node.kind == Node::Kind::kernel) {
      const opencl_c::Kernel& kernel = graph.kernels.at(node.content);
      if (!lifted.contains(node.content)) lifted.emplace(node.content, opencl_c::lift(kernel, environment.cache));
      std::set<std::string> set;
      for (const std::string& each : node.settings) set.insert(each.substr(0, each.find('=')));
      const std::string prefix = std::to_string(node.id) + ".";
      for (const std::string& each : assignments) {
        if (each.starts_with(prefix)) set.insert(each.substr(prefix.size(), each.find('=') - prefix.size()));
      }
      entry = kernel_entry(kernel, lifted.at(node.content), node.label(), set);
    } else {
      entry = node.kind == Node::Kind::standard ? environment.find_program(node.content)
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

  // The nodes whose output reaches a `Use::signal` port, directly or through pointwise nodes.
  std::set<std::int64_t> nodes_that_feed_a_signal() const {
    std::set<std::int64_t> feeders;
    for (const Member& member : std::views::reverse(members_)) {
      for (const Port& port : member.entry.inputs) {
        const auto arrow = arrows_.find({member.node.id, port.name});
        const bool is_signal = port.use == Use::signal || (port.use != Use::array && feeders.contains(member.node.id));
        if (is_signal && arrow != arrows_.end()) feeders.insert(arrow->second.from.node);
      }
    }
    return feeders;
  }

  // Converts the array to the shape and type that the arrow's destination port takes.
  Array along(const Arrow& arrow, Array elements, const Port& port) const {
    return at(source_ + ": " + arrow.path, [&] {
      if (port.width == 0)
        return catalog::converted_for(port, catalog::reshaped_for(port, elements, arrow.from.name()),
                                      arrow.from.name());
      if (is_complex(elements.dtype())) elements = stack({real(elements), imag(elements)}, -1);
      if (elements.dtype() != port.type) {
        refuse("{} gives {}, but {} takes {}; an arrow joins points of one base type", arrow.from.name(),
               opencl_c::type_name(elements.dtype(), 1), arrow.to.name(), opencl_c::type_name(port.type, port.width));
      }
      return elements;
    });
  }

  std::string source_;
  std::vector<Member> members_;
  std::map<std::int64_t, std::size_t> places_;
  std::map<End, Arrow> arrows_;  // Keyed by destination.
  std::vector<End> inputs_;
  std::vector<End> outputs_;
};

}  // namespace

Entry as_entry(const Graph& graph, std::span<const std::string> assignments, const Environment& environment) {
  const auto composition = std::make_shared<const Composition>(graph, assignments, environment);
  Entry entry = composition->describe();
  entry.build = [composition](std::span<const Labelled> inputs, const catalog::Context& context) {
    return (*composition)(inputs, context);
  };
  return entry;
}

}  // namespace weft::graph
