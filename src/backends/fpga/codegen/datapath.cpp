#include "backends/fpga/codegen/datapath.hpp"

#include <fmt/format.h>

#include <map>
#include <ranges>
#include <set>

#include "backends/fpga/codegen/operators.hpp"
#include "base/source_text.hpp"

namespace weft::fpga {
namespace {

using ir::Expr;
using ir::Op;

class DatapathWriter {
 public:
  DatapathWriter(const ir::Graph& program_graph, const Core& core)
      : program_graph_(program_graph),
        core_(core),
        circuit_(core.circuit),
        graph_(core.circuit.graph),
        timing_(core.timing),
        map_(program_graph, core) {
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
    return node.op == Op::load ? read_bank(expr, operands[0]) : compute(expr, operands);
  }

  std::string define_source(Expr expr) const {
    const std::string wire = "  wire " + declare(expr, names_.at(expr));
    const auto from = [&](const std::string& signal) { return fmt::format("{} = {};\n", wire, signal); };
    return std::visit(
        ir::Overloaded{
            [&](Register each) {
              return from(fmt::format("arguments[{}+:{}]", 32 * map_.registers[each.number], width(expr)));
            },
            [&](Position each) { return from(fmt::format("position{}", each.axis)); },
            [&](Last) { return from("is_last"); },
            [&](Field each) {
              return from(field_of(fmt::format("in{}", each.stream), core_.streams[each.stream], each.field));
            },
            [&](Tap) { return std::string(); },
            [&](FirstPass) { return from("is_free"); },
            [&](State) { return wire + ";  // From the last pass.\n"; },
        },
        circuit_.sources[graph_[expr].payload]);
  }

  std::string field_of(const std::string& beat, const CoreInput& feed, std::size_t field) const {
    return fmt::format("{}[{}+:{}]", beat, 8 * offsets_in_beat(program_graph_, feed.fields)[field],
                       width_of(program_graph_[feed.fields[field]].type));
  }

  std::string read_bank(Expr expr, const std::string& row) {
    const auto [table, field] = circuit_.banks[slot(graph_[expr].array())];
    const std::string& name = names_.at(expr);
    partly_used_.insert(name + "_row");
    return fmt::format(
        "  wire [31:0] {0}_row = {1};\n"
        "  wire {2};\n"
        "  weft_bank #(.WIDTH({3}), .DEPTH({4})) {0}_bank (\n"
        "      .clock(aclk), .writes(table{5}_valid && table{5}_ready), .written_row(table{5}_row), .in({6}),\n"
        "      .enable(advance), .row({0}_row[{7}:0]), .y({0}));\n",
        name, row, declare(expr, name), width(expr), core_.chip.depth, table,
        field_of(fmt::format("table{}", table), core_.tables[table], field), row_bits(core_.chip) - 1);
  }

  std::string compute(Expr expr, const std::vector<std::string>& operands) {
    const Hardware hardware = hardware_for(graph_, graph_[expr]);
    const std::string& name = names_.at(expr);
    Blanks blanks;
    std::string connections;
    for (char port = 'a'; const std::string& operand : operands) {
      blanks[std::string(1, port)] = operand;
      connections += fmt::format(".{}({}), ", port++, operand);
    }
    if (hardware.drops_bits) partly_used_.insert(operands[0]);
    if (!hardware.module.empty()) {
      return fmt::format("  wire {};\n  {} #({}) {}_unit (\n      .clock(aclk), .enable(advance), {}.y({}));\n",
                         declare(expr, name), hardware.module, hardware.parameters, name, connections, name);
    }
    const std::string value = fill(hardware.expression, blanks);
    if (hardware.latency == 0) return fmt::format("  wire {} = {};\n", declare(expr, name), value);
    if (hardware.latency > 1) return delay(expr, name, value, hardware.latency, "advance");
    return fmt::format("  reg  {};\n  always @(posedge aclk) if (advance) {} <= {};\n", declare(expr, name), name,
                       value);
  }

  std::string delay(Expr like, const std::string& name, const std::string& in, std::int64_t depth,
                    const std::string& enable) const {
    return fmt::format(
        "  wire {0};\n  weft_delay #(.WIDTH({1}), .DEPTH({2})) {3}_delay (.clock(aclk), .enable({4}), .in({5}), "
        ".out({3}));\n",
        declare(like, name), width(like), depth, name, enable, in);
  }

  std::string delays_of(Expr expr) {
    std::string text;
    int done = 0;
    for (const int cycles : std::set<int>(delays_[expr])) {
      const int ready = timing_.ready.at(expr);
      text += delay(expr, at(expr, ready + cycles), at(expr, ready + done), cycles - done, "advance");
      done = cycles;
    }
    return text;
  }

  // Unlike pipeline delays, taps shift only when a valid element passes, not on every cycle.
  std::string taps_of(Expr expr) {
    const std::string enable = fmt::format("advance && valid[{}]", timing_.ready.at(expr));
    std::string text;
    std::pair<Expr, std::int64_t> nearer{expr, 0};
    for (const auto& [tap, node] : taps_[expr]) {
      const std::string& name = names_.at(node);
      if (const std::optional<std::size_t> length = map_.line_length[tap.axis]) {
        text += fmt::format(
            "  wire {0};\n  weft_line #(.WIDTH({1}), .DEPTH({2})) {3}_line (\n"
            "      .clock(aclk), .start(start), .enable({4}), .length(arguments[{5}+:32]), .in({6}), .out({3}));\n",
            declare(node, name), width(node), core_.chip.depth, name, enable, 32 * *length, names_.at(expr));
      } else {
        text += delay(node, name, names_.at(nearer.first), tap.steps - nearer.second, enable);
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

    std::vector<std::string> fields;
    for (const Expr result : std::views::reverse(circuit_.results))
      fields.push_back((width(result) == 1 ? "7'd0, " : "") + at(result, timing_.latency));
    return text + fmt::format("  wire is_kept = {};\n  wire ends = {};\n  wire {}results = {{{}}};\n",
                              at(circuit_.is_kept, timing_.latency), at(circuit_.is_last, timing_.latency),
                              bit_range(8 * offsets_in_beat(graph_, circuit_.results).back()), wrapped(fields));
  }

  const ir::Graph& program_graph_;
  const Core& core_;
  const Circuit& circuit_;
  const ir::Graph& graph_;
  const Timing& timing_;
  RegisterMap map_;
  std::map<Expr, std::string> names_;
  std::map<Expr, std::set<int>> delays_;
  std::map<Expr, std::map<Tap, Expr>> taps_;  // Keyed by the tapped node.
  std::set<std::string> partly_used_;
};

}  // namespace

Datapath write_datapath(const ir::Graph& graph, const Core& core) { return DatapathWriter(graph, core).write(); }

std::string bit_range(std::size_t width) { return width == 1 ? "" : fmt::format("[{}:0] ", width - 1); }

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
