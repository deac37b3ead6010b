#include "backends/fpga/codegen/datapath.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "backends/fpga/codegen/operators.hpp"

namespace weft::fpga {
namespace {

using ir::Expr;
using ir::Op;

class DatapathWriter {
 public:
  explicit DatapathWriter(const Core& core)
      : core_(core), circuit_(core.circuit), graph_(core.circuit.graph), timing_(core.timing) {
    for (const Expr expr : timing_.order) {
      if (graph_[expr].op != Op::constant) names_.emplace(expr, fmt::format("v{}", names_.size()));
      if (const auto* tap = circuit_.source_of<Tap>(expr)) taps_[tap->of].emplace(*tap, expr);
    }
  }

  // A node's delays are known only when all of its readers have been written.
  Datapath write() {
    std::map<Expr, std::string> definitions;
    for (const auto& [expr, name] : names_) definitions[expr] = define(expr);
    const std::string ending = close();
    std::string text = "  // The datapath. vN_dK is vN, K cycles later.\n";
    for (const auto& [expr, definition] : definitions) text += definition + delays_of(expr) + taps_of(expr);
    return {text + ending, {partly_used_.begin(), partly_used_.end()}};
  }

 private:
  int width(Expr expr) const { return width_of(graph_[expr].type); }
  std::string declare(Expr expr, const std::string& name) const { return bit_range(width(expr)) + name; }

  // The node's value for the element that is `cycle` cycles into the pipeline.
  std::string at(Expr expr, int cycle) {
    if (graph_[expr].op == Op::constant) return literal(graph_[expr].type, graph_[expr].payload);
    const int delay = cycle - timing_.ready.at(expr);
    if (delay == 0 || circuit_.is_fixed(expr)) return names_.at(expr);
    delays_[expr].insert(delay);
    return fmt::format("{}_d{}", names_.at(expr), delay);
  }

  std::string define(Expr expr) {
    const ir::Node& node = graph_[expr];
    if (node.op == Op::variable) return define_source(expr);
    std::vector<std::string> operands;
    for (const Expr operand : node.operands)
      operands.push_back(at(operand, timing_.ready.at(expr) - latency_of(graph_, expr)));
    return node.op == Op::load ? read_memory(expr, operands[0]) : compute(expr, operands);
  }

  std::string define_source(Expr expr) const {
    const std::string wire = "  wire " + declare(expr, names_.at(expr));
    const auto from = [&](const std::string& signal) { return fmt::format("{} = {};\n", wire, signal); };
    return std::visit(ir::Overloaded{
                          [&](Register each) { return from(fmt::format("argument{}", each.number)); },
                          [&](Position each) { return from(fmt::format("position{}", each.axis)); },
                          [&](Tap) { return std::string(); },
                          [&](FirstPass) { return from("is_free"); },
                          [&](State) { return wire + ";  // From the last pass.\n"; },
                      },
                      circuit_.sources[graph_[expr].payload]);
  }

  // The ports are numbered in the order of the nodes.
  std::string read_memory(Expr expr, const std::string& address) {
    const std::string& name = names_.at(expr);
    partly_used_.insert(name + "_address");
    return fmt::format(
        "  wire [31:0] {0}_address = {1};\n"
        "  assign read_addresses[{2}*BITS+:BITS] = is_selected ? {0}_address[BITS-1:0] : 0;\n"
        "  wire {3} = read_values[{2}*WIDTH+:{4}];\n",
        name, address, ports_++, declare(expr, name), width(expr));
  }

  std::string compute(Expr expr, const std::vector<std::string>& operands) {
    const Hardware hardware = hardware_for(graph_, graph_[expr]);
    if (hardware.drops_bits) partly_used_.insert(operands[0]);
    return instantiate(hardware, graph_[expr].type, names_.at(expr), operands);
  }

  std::string delays_of(Expr expr) {
    std::string text;
    int done = 0;
    for (const int cycles : std::set<int>(delays_[expr])) {
      const int ready = timing_.ready.at(expr);
      text += instantiate({cycles - done, "$a"}, graph_[expr].type, at(expr, ready + cycles), {at(expr, ready + done)});
      done = cycles;
    }
    return text;
  }

  // Unlike pipeline delays, taps shift only when a valid element passes, not on every cycle.
  std::string taps_of(Expr expr) {
    const std::string enable = fmt::format("valid[{}]", timing_.ready.at(expr));
    std::string text;
    std::pair<Expr, std::int64_t> nearer{expr, 0};
    for (const auto& [tap, node] : taps_[expr]) {
      const std::string& name = names_.at(node);
      if (const std::optional<std::size_t> length = core_.scan[tap.axis].line) {
        text += fmt::format(
            "  wire {0};\n  weft_line #(.WIDTH({1}), .DEPTH(DEPTH)) {2}_line (\n"
            "      .clock(clock), .start(start), .enable({3}), .length(argument{4}[31:0]), .in({5}), .out({2}));\n",
            declare(node, name), width(node), name, enable, *length, names_.at(expr));
      } else {
        text += fmt::format(
            "  wire {0};\n  weft_tap #(.WIDTH({1}), .DEPTH({2})) {3}_tap (.clock(clock), .enable({4}), .in({5}), "
            ".out({3}));\n",
            declare(node, name), width(node), tap.steps - nearer.second, name, enable, names_.at(nearer.first));
        nearer = {node, tap.steps};
      }
    }
    return text;
  }

  std::string close() {
    std::string text = "\n";
    for (const Expr expr : timing_.order) {
      if (const auto* state = circuit_.source_of<State>(expr))
        text += fmt::format("  assign {} = {};\n", names_.at(expr),
                            at(state->next, timing_.ready.at(expr) + timing_.slots));
    }
    if (circuit_.again) text += fmt::format("  assign again = {};\n", at(*circuit_.again, timing_.slots));

    for (std::size_t k = 0; k < writes_of(core_); ++k) {
      const std::span write = std::span(circuit_.results).subspan(fields_of_a_write * k);
      partly_used_.insert(fmt::format("address{}", k));
      text += fmt::format(
          "  wire [31:0] address{0} = {1};\n"
          "  assign writes[{0}*FIELD+:FIELD] = {{{2}, address{0}[BITS-1:0], {{WIDTH - {3}{{1'b0}}}}, {4}}};\n",
          k, at(write[1], timing_.latency), at(write[0], timing_.latency), width(write[2]),
          at(write[2], timing_.latency));
    }
    return text + fmt::format("  wire is_kept = {};\n", at(circuit_.is_kept, timing_.latency));
  }

  const Core& core_;
  const Circuit& circuit_;
  const ir::Graph& graph_;
  const Timing& timing_;
  std::size_t ports_ = 0;
  std::map<Expr, std::string> names_;
  std::map<Expr, std::set<int>> delays_;
  std::map<Expr, std::map<Tap, Expr>> taps_;  // Keyed by the tapped node.
  std::set<std::string> partly_used_;
};

}  // namespace

Datapath write_datapath(const Core& core) { return DatapathWriter(core).write(); }

std::string wrapped(const std::vector<std::string>& items) {
  constexpr std::size_t room = 96;
  std::string text;
  std::size_t line_start = 0;
  for (const std::string& item : items) {
    const bool breaks = text.size() - line_start + item.size() > room;
    if (!text.empty()) text += breaks ? ",\n      " : ", ";
    if (breaks) line_start = text.size();
    text += item;
  }
  return text;
}

}  // namespace weft::fpga
