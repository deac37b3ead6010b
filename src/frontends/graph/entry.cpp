#include "frontends/graph/entry.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "frontends/array/call.hpp"
#include "frontends/graph/members.hpp"
#include "weft/weft.hpp"

namespace weft::graph {
namespace {

using catalog::Entry;
using catalog::Labelled;
using catalog::Port;

// An array at a point, with all the inputs that it depends on.
struct Value {
  Labelled array;
  std::set<std::size_t> inputs;
};

// Only a kernel declares what it gives. A program's type follows its data, so it is converted as a file's is.
Array passed_along(const Arrow& arrow, Array elements, const Port& port) {
  if (port.width > 0 && is_complex(elements.dtype())) elements = stack({real(elements), imag(elements)}, -1);
  return catalog::converted_for(port, catalog::reshaped_for(port, elements, arrow.from.name()), arrow.from.name());
}

bool have_one_in_common(const std::set<std::size_t>& a, const std::set<std::size_t>& b) {
  return std::ranges::any_of(a, [&](std::size_t each) { return b.contains(each); });
}

class Composition {
 public:
  Composition(const Graph& graph, std::vector<Member> members, const std::optional<End>& only)
      : source_(graph.source), members_(std::move(members)) {
    for (std::size_t k = 0; k < members_.size(); ++k) places_[members_[k].node.id] = k;
    std::set<End> feeding;
    for (const Arrow& arrow : graph.arrows) {
      if (places_.contains(arrow.to.node)) feeding.insert(located(place_of(arrow), [&] { return add(arrow); }));
    }
    for (const End& end : graph.shared) feeding.erase({end.node, find(end, &Entry::outputs).name});
    for (const Member& member : members_) {
      for (const Port& port : member.entry.inputs) {
        if (!arrows_.contains({member.node.id, port.name})) inputs_.push_back({member.node.id, port.name});
      }
      for (const Port& port : member.entry.outputs) {
        if (!feeding.contains({member.node.id, port.name})) outputs_.push_back({member.node.id, port.name});
      }
    }
    if (only) outputs_ = {{only->node, find(*only, &Entry::outputs).name}};
    if (outputs_.empty()) refuse("it has no output");
    std::ranges::sort(inputs_);
    std::ranges::sort(outputs_);
  }

  Entry describe() const {
    Entry entry{source_, fmt::format("a graph of {} node{}", members_.size(), members_.size() == 1 ? "" : "s"),
                ports_for(inputs_, &Entry::inputs), ports_for(outputs_, &Entry::outputs)};
    const auto keeps_points = [](const Member& member) {
      return std::ranges::count(member.entry.inputs, catalog::Use::array, &Port::use) == 0;
    };
    const bool is_pointwise_group = source_.empty() && std::ranges::all_of(members_, keeps_points);
    for (Port& port : entry.inputs) {
      if (!is_along_an_axis(port.use) && !is_pointwise_group) port.use = catalog::Use::array;
    }
    for (const Member& member : members_) {
      add_parameters(member, entry.parameters);
      entry.nodes.push_back(record_of(member));
      for (const std::string& reason : member.entry.unlifted)
        entry.unlifted.push_back(member.node.label() + ": " + reason);
    }
    return entry;
  }

  std::vector<Labelled> operator()(std::span<const Labelled> inputs, const catalog::Context& context) const {
    std::map<End, Value> given;
    std::map<End, Value> made;
    for (std::size_t k = 0; k < inputs.size(); ++k) given.emplace(inputs_[k], Value{inputs[k], {k}});
    for (const Member& member : members_) located({source_}, [&] { build(member, given, made, context); });
    std::vector<Labelled> outputs;
    if (context.inference == nullptr) {
      for (const End& end : outputs_) outputs.push_back(made.at(end).array);
      return outputs;
    }
    for (const auto& [end, value] : made) {
      if (!have_one_in_common(value.inputs, context.inference->missing))
        context.inference->points[end.name()] = {value.array.dtype(), value.array.rank(), value.array.labels,
                                                 value.inputs};
    }
    return outputs;
  }

 private:
  static Diagnostic place_of(const Arrow& arrow) { return {arrow.path, arrow.to.node, arrow.path}; }
  const Member& member_of(const End& end) const { return members_[places_.at(end.node)]; }

  const Port& find(const End& end, std::vector<Port> Entry::* side) const {
    const Member& member = member_of(end);
    std::vector<std::string> names;
    for (const Port& port : member.entry.*side) {
      if (port.is_called(end.point)) return port;
      names.push_back(port.name);
    }
    refuse("{}: {}", member.node.label(), unknown_name(side == &Entry::inputs ? "input" : "output", end.point, names));
  }

  // Gives its tail.
  End add(Arrow arrow) {
    const Port& from = find(arrow.from, &Entry::outputs);
    const Port& to = find(arrow.to, &Entry::inputs);
    std::tie(arrow.from.point, arrow.to.point) = std::pair(from.name, to.name);
    if (from.width > 0 && to.width > 0 && from.type != to.type) {
      refuse("{} gives {}, but {} takes {}; an arrow joins points of one base type", arrow.from.name(),
             opencl_c::type_name(from.type, 1), arrow.to.name(), opencl_c::type_name(to.type, to.width));
    }
    if (!arrows_.emplace(arrow.to, arrow).second) refuse("the input {} has an arrow already", arrow.to.name());
    return arrow.from;
  }

  std::vector<Port> ports_for(const std::vector<End>& ends, std::vector<Port> Entry::* side) const {
    std::map<std::string, int> uses;
    for (const End& end : ends) ++uses[find(end, side).point()];
    std::vector<Port> ports;
    for (const End& end : ends) {
      Port& port = ports.emplace_back(find(end, side));
      port.name = end.name();
      port.alias = uses.at(port.point()) == 1 ? port.point() : "";
      for (std::vector<catalog::Axis>& axes : port.shapes) {
        for (catalog::Axis& axis : axes) axis.name = member_of(end).prefix() + axis.name;
      }
    }
    return ports;
  }

  // What a node sets is the graph's default.
  static void add_parameters(const Member& member, std::vector<catalog::Parameter>& all) {
    std::vector<catalog::Parameter> own = member.entry.parameters;
    for (const std::string& setting : member.node.settings) {
      const std::size_t equals = setting.find('=');
      const catalog::Parameter* const set = parameters_called(own, setting.substr(0, equals)).at(0);
      own[set - own.data()].default_text = setting.substr(equals + 1);
    }
    for (catalog::Parameter& parameter : own) parameter.name.insert(0, member.prefix());
    all.insert(all.end(), own.begin(), own.end());
  }

  // "node 1 (scale) of 0.denoised with factor=3".
  std::string record_of(const Member& member) const {
    std::vector<std::string> sources;
    for (const Port& port : member.entry.inputs) {
      if (const auto arrow = arrows_.find({member.node.id, port.name}); arrow != arrows_.end())
        sources.push_back(arrow->second.from.name());
    }
    const std::set settings(member.node.settings.begin(), member.node.settings.end());
    std::string text = member.node.label();
    if (!sources.empty()) text += fmt::format(" of {}", fmt::join(sources, " and "));
    if (!settings.empty()) text += fmt::format(" with {}", fmt::join(settings, " "));
    return member.entry.nodes.empty() ? text : fmt::format("{} [{}]", text, fmt::join(member.entry.nodes, "; "));
  }

  // In an inference, a node that fails after an open input is left out, with all that follow it.
  void build(const Member& member, const std::map<End, Value>& given, std::map<End, Value>& made,
             const catalog::Context& context) const {
    std::set<std::size_t> inputs;
    for (const Port& port : member.entry.inputs) {
      const End end{member.node.id, port.name};
      if (!given.contains(end) && !made.contains(arrows_.at(end).from)) return;
      inputs.merge(std::set(given.contains(end) ? given.at(end).inputs : made.at(arrows_.at(end).from).inputs));
    }
    try {
      const std::vector<Labelled> results = results_of(member, given, made, context);
      for (std::size_t k = 0; k < member.entry.outputs.size(); ++k)
        made.emplace(End{member.node.id, member.entry.outputs[k].name}, Value{results[k], inputs});
    } catch (const InputError&) {
      if (context.inference == nullptr || !have_one_in_common(inputs, context.inference->open)) throw;
    }
  }

  std::vector<Labelled> results_of(const Member& member, const std::map<End, Value>& given,
                                   const std::map<End, Value>& made, const catalog::Context& context) const {
    const std::string label = member.node.label();
    const Caller caller(label.c_str(), context.prefix.empty() ? lazy::no_line : 0);  // A group counts as one node.
    std::vector<Labelled> arrays;
    for (const Port& port : member.entry.inputs) {
      const End end{member.node.id, port.name};
      if (given.contains(end)) {
        arrays.push_back(given.at(end).array);
        continue;
      }
      const Arrow& arrow = arrows_.at(end);
      const Labelled& source = made.at(arrow.from).array;
      arrays.emplace_back(located(place_of(arrow), [&] { return passed_along(arrow, source, port); }), source.labels);
    }
    const catalog::Settings settings = context.settings.within(member.prefix());
    return located(member.place(), [&] {
      return member.entry.build(arrays, {settings, context.parameters, context.prefix + member.prefix()});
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

Entry as_entry(const Graph& graph, std::span<const std::string> assignments, const Environment& environment,
               const std::optional<End>& only) {
  const auto composition = located({graph.source}, [&] {
    const std::optional<std::int64_t> last = only ? std::optional(only->node) : std::nullopt;
    return std::make_shared<const Composition>(graph, members_of(graph, assignments, environment, last), only);
  });
  Entry entry = composition->describe();
  entry.build = [composition](std::span<const Labelled> inputs, const catalog::Context& context) {
    return (*composition)(inputs, context);
  };
  return entry;
}

}  // namespace weft::graph
