// The shell of a core: its ports, registers, streams and scan. datapath.cpp writes what is within.
#include "backends/fpga/codegen/verilog.hpp"

#include <fmt/format.h>

#include <array>

#include "backends/fpga/codegen/datapath.hpp"
#include "base/source_text.hpp"

namespace weft::fpga {
namespace {

struct Signal {
  std::string_view name;
  std::size_t width;
  bool is_input;
};

constexpr auto lite_signals = std::to_array<Signal>({
    {"awaddr", 16, true},
    {"awvalid", 1, true},
    {"awready", 1, false},
    {"wdata", 32, true},
    {"wstrb", 4, true},
    {"wvalid", 1, true},
    {"wready", 1, false},
    {"bresp", 2, false},
    {"bvalid", 1, false},
    {"bready", 1, true},
    {"araddr", 16, true},
    {"arvalid", 1, true},
    {"arready", 1, false},
    {"rdata", 32, false},
    {"rresp", 2, false},
    {"rvalid", 1, false},
    {"rready", 1, true},
});

constexpr std::string_view module_form =
    R"(// Written by Weft. It takes $lanes in each cycle, and has a latency of $latency cycles.
module $name (
$ports
);
  wire reset = !aresetn;
  wire start;
  wire advance;  // The whole pipeline moves on, unless the output has no room.
  wire takes;    // A position of the scan enters it.
  wire begins_pass;

  wire [$top:0] arguments;
  weft_registers #(.WORDS($words)) registers (
      .clock(aclk), .reset(reset),
$lite
      .start(start), .begins_pass(begins_pass), .finishes(m_axis_out_tvalid && m_axis_out_tready && m_axis_out_tlast),
      .arguments(arguments));
$inputs
  // The scan.
$axes  wire is_last = $last;
  reg  is_scanning;
  always @(posedge aclk) is_scanning <= !reset && (start || (is_scanning && !(takes && is_last)));
  wire is_offered = $offered;

$turns
  // valid[n] tells whether there is an element $base cycles into the pipeline.
  reg  [$stages:1] was_valid;
  wire [$stages:0] valid = {was_valid, $enters};
  always @(posedge aclk) if (reset || advance) was_valid <= reset ? $stages'd0 : valid[$before:0];

$datapath
  weft_skid #(.WIDTH($width)) out_stage (
      .clock(aclk), .reset(reset), .in({ends, results}), .in_valid(valid[$stages] && is_kept), .in_ready(advance),
      .out({m_axis_out_tlast, m_axis_out_tdata}), .out_valid(m_axis_out_tvalid), .out_ready(m_axis_out_tready));

  wire unused = &{1'b0, $unused};
endmodule
)";

constexpr std::string_view input_form = R"(
  wire [$top:0] $in;
  wire $in_valid, $in_ready;
  weft_skid #(.WIDTH($width)) $in_stage (
      .clock(aclk), .reset(reset), .in(s_axis_$in_tdata), .in_valid(s_axis_$in_tvalid),
      .in_ready(s_axis_$in_tready), .out($in), .out_valid($in_valid), .out_ready($in_ready));
)";

constexpr std::string_view filler_form = R"(  wire [$high:0] $in_row;
  weft_filler #(.DEPTH($depth)) $in_filler (
      .clock(aclk), .reset(reset), .start(start), .last_row(arguments[$at+:$bits]), .valid($in_valid),
      .is_filling($in_ready), .row($in_row));
)";

constexpr std::string_view axis_form = R"(  wire [31:0] position$n;
  wire is_last$n;
  weft_axis #(.LEAD($lead)) axis$n (
      .clock(aclk), .start(start), .steps($steps), .last(arguments[$at+:32]), .position(position$n),
      .is_last(is_last$n));
)";

constexpr std::string_view one_pass_form = R"(  assign takes = advance && is_offered;
  assign begins_pass = takes;
)";

constexpr std::string_view ring_form = R"(  // The loops: each element passes through the pipeline until they are done.
  wire again, leaves, is_free;
  weft_ring #(.SLOTS($slots)) ring (
      .clock(aclk), .reset(reset), .enable(advance), .is_offered(is_offered), .again(again), .leaves(leaves),
      .is_free(is_free));
  assign takes = advance && is_offered && is_free;
  assign begins_pass = advance && (is_offered || !is_free);
)";

constexpr std::string_view stream_prefix = "s_axis_";

std::string text(auto value) { return fmt::format("{}", value); }

std::size_t bits_in_beat(const ir::Graph& graph, const std::vector<ir::Expr>& fields) {
  return 8 * offsets_in_beat(graph, fields).back();
}

class ShellWriter {
 public:
  ShellWriter(const ir::Graph& graph, const Core& core) : graph_(graph), core_(core), map_(graph, core) {}

  std::string write(std::string_view name) {
    const int slots = core_.timing.slots;
    const int lanes = core_.chip.lanes;
    const Datapath datapath = write_datapath(graph_, core_);
    Blanks blanks{{"name", std::string(name)},
                  {"lanes", fmt::format("{} {}{}", lanes, slots > 0 ? "iteration" : "element", lanes > 1 ? "s" : "")},
                  {"latency", text(latency_of(core_))},
                  {"top", text(32 * map_.words - 1)},
                  {"words", text(map_.words)},
                  {"turns", slots > 0 ? fill(ring_form, {{"slots", text(slots)}}) : std::string(one_pass_form)},
                  {"base", slots > 0 ? fmt::format("{} + n", slots) : "n"},
                  {"stages", text(core_.timing.latency - slots)},
                  {"before", text(core_.timing.latency - slots - 1)},
                  {"enters", slots > 0 ? "leaves" : "is_offered"},
                  {"datapath", datapath.text},
                  {"width", text(1 + bits_in_beat(core_.circuit.graph, core_.circuit.results))}};
    add_ports(blanks);
    add_inputs(blanks);
    add_axes(blanks);
    unused_.insert(unused_.end(), datapath.partly_used.begin(), datapath.partly_used.end());
    blanks["unused"] = wrapped(unused_);
    return fill(module_form, blanks);
  }

 private:
  void add_ports(Blanks& blanks) const {
    std::vector<std::string> ports;
    for (const auto& [name, width, is_input] : ports_of(graph_, core_))
      ports.push_back(fmt::format("    {} wire {}{}", is_input ? "input " : "output", bit_range(width), name));
    blanks["ports"] = fmt::format("{}", fmt::join(ports, ",\n"));
    std::vector<std::string> connections;
    for (const Signal& signal : lite_signals) connections.push_back(fmt::format(".{0}(s_axi_{0})", signal.name));
    blanks["lite"] = "      " + wrapped(connections) + ",";
  }

  void add_inputs(Blanks& blanks) {
    std::string& inputs = blanks["inputs"];
    std::string& offered = blanks["offered"] = "is_scanning";
    for (std::size_t k = 0; const std::string& port : input_streams(core_)) {
      const bool is_table = k < core_.tables.size();
      const std::size_t width = bits_in_beat(graph_, feed_of(core_, k).fields);
      const std::string in = port.substr(stream_prefix.size());
      Blanks own{{"in", in}, {"top", text(width - 1)}, {"width", text(width)}};
      inputs += fill(input_form, own);
      if (is_table) {
        own.insert({{"bits", text(row_bits(core_.chip))},
                    {"high", text(row_bits(core_.chip) - 1)},
                    {"depth", text(core_.chip.depth)},
                    {"at", text(32 * map_.last_row[k])}});
        unused_.push_back(in + "_row");
      }
      inputs += is_table ? fill(filler_form, own) : fmt::format("  assign {}_ready = takes;\n", in);
      offered += is_table ? fmt::format(" && !{}_ready", in) : fmt::format(" && {}_valid", in);
      unused_.push_back(in);
      ++k;
    }
  }

  void add_axes(Blanks& blanks) {
    std::vector<std::string> conditions{"takes"};  // An axis steps when all inner axes are at their ends.
    for (std::size_t axis = core_.axes.size(); axis-- > 0;) {
      blanks["axes"] += fill(axis_form, {{"n", text(axis)},
                                         {"lead", text(core_.lead[axis])},
                                         {"steps", fmt::format("{}", fmt::join(conditions, " && "))},
                                         {"at", text(32 * map_.last_position[axis])}});
      conditions.push_back(fmt::format("is_last{}", axis));
      unused_.push_back(fmt::format("position{}", axis));
    }
    blanks["last"] = fmt::format("{}", fmt::join(std::span(conditions).subspan(1), " && "));
  }

  const ir::Graph& graph_;
  const Core& core_;
  RegisterMap map_;
  std::vector<std::string> unused_{"arguments"};
};

}  // namespace

std::vector<std::string> input_streams(const Core& core) {
  std::vector<std::string> names;
  for (std::size_t k = 0; k < core.tables.size(); ++k) names.push_back(fmt::format("{}table{}", stream_prefix, k));
  for (std::size_t k = 0; k < core.streams.size(); ++k) names.push_back(fmt::format("{}in{}", stream_prefix, k));
  return names;
}

std::vector<Port> ports_of(const ir::Graph& graph, const Core& core) {
  std::vector<Port> ports{{"aclk", 1, true}, {"aresetn", 1, true}};
  for (const auto& [name, width, is_input] : lite_signals)
    ports.push_back({fmt::format("s_axi_{}", name), width, is_input});
  const auto add_stream = [&](const std::string& name, std::size_t width, bool is_input) {
    ports.insert(
        ports.end(),
        {{name + "_tdata", width, is_input}, {name + "_tvalid", 1, is_input}, {name + "_tready", 1, !is_input}});
  };
  for (std::size_t k = 0; const std::string& name : input_streams(core))
    add_stream(name, bits_in_beat(graph, feed_of(core, k++).fields), true);
  add_stream(std::string(output_stream), bits_in_beat(core.circuit.graph, core.circuit.results), false);
  ports.push_back({fmt::format("{}_tlast", output_stream), 1, false});
  return ports;
}

std::string write_verilog(const ir::Graph& graph, const Core& core, std::string_view name) {
  return ShellWriter(graph, core).write(name);
}

}  // namespace weft::fpga
