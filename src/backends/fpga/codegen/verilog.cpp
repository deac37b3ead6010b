// The shell of a core: its ports, its scan and its skid buffer. datapath.cpp writes what is within.
#include "backends/fpga/codegen/verilog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "backends/fpga/codegen/datapath.hpp"
#include "backends/fpga/codegen/operators.hpp"
#include "base/source_text.hpp"

namespace weft::fpga {
namespace {

constexpr std::string_view core_form =
    R"(// Written by Weft. It takes $lanes in each cycle, and has a latency of $latency cycles.
module $name #(
    parameter WIDTH = $width,
    parameter BITS = $bits,
    parameter DEPTH = $depth,
    parameter FIELD = 1 + BITS + WIDTH
) (
    input  wire clock,
    input  wire reset,
    input  wire is_selected,
    input  wire start,
    output wire is_busy,
    output wire begins_pass,
$arguments    output wire [$reads*BITS-1:0] read_addresses,
    input  wire [$reads*WIDTH-1:0] read_values,
    output wire [$writes*FIELD-1:0] beat,
    output wire beat_valid,
    input  wire beat_ready
);
  wire takes;  // A position of the scan enters the pipeline, which never stops.
  wire has_room, is_empty;
  wire [$writes*FIELD-1:0] writes;
$noReads
  // The scan.
$axes  reg is_scanning;
  always @(posedge clock) is_scanning <= !reset && (start || (is_scanning && !($ends)));
  wire is_offered = is_scanning && has_room;
  assign is_busy = is_scanning || !is_empty;

$turns
  // valid[n] tells whether there is an element $base cycles into the pipeline.
  reg  [$stages:1] was_valid;
  wire [$stages:0] valid = {was_valid, $enters};
  always @(posedge clock) was_valid <= reset ? $stages'd0 : valid[$before:0];

$datapath
  weft_skid #(.WIDTH($writes*FIELD), .BITS($room)) skid (
      .clock(clock), .reset(reset), .has_room(has_room), .enters(takes), .leaves(valid[$stages]), .is_kept(is_kept),
      .in(writes), .out(beat), .out_valid(beat_valid), .out_ready(beat_ready), .is_empty(is_empty));

  wire unused = &{1'b0, DEPTH > 0, $unused};
endmodule
)";

constexpr std::string_view axis_form = R"(  wire [31:0] position$n;
  wire is_last$n;
  weft_axis #(.WIDTH(32)) axis$n (
      .clock(clock), .start(start), .steps($steps), .first(argument$first), .last(argument$last),
      .position(position$n), .is_last(is_last$n));
)";

constexpr std::string_view one_pass_form = R"(  assign takes = is_offered;
  assign begins_pass = takes;
)";

constexpr std::string_view ring_form = R"(  // The loops: each element passes through the pipeline until they are done.
  wire again, leaves, is_free;
  weft_ring #(.SLOTS($slots)) ring (
      .clock(clock), .reset(reset), .is_offered(is_offered), .again(again), .leaves(leaves), .is_free(is_free));
  assign takes = is_offered && is_free;
  assign begins_pass = is_offered || !is_free;
)";

// The places of the skid buffer beyond those of the pipeline, for the cycles that a credit takes to come back.
constexpr unsigned credit_cycles = 10;

void add_axes(const Core& core, Blanks& blanks, std::vector<std::string>& unused) {
  std::string steps = "takes";  // An axis steps when all inner axes are at their ends.
  for (std::size_t axis = core.scan.size(); axis-- > 0;) {
    blanks["axes"] += fill(axis_form, {{"n", std::to_string(axis)},
                                       {"steps", steps},
                                       {"first", std::to_string(core.scan[axis].first)},
                                       {"last", std::to_string(core.scan[axis].last)}});
    steps += fmt::format(" && is_last{}", axis);
    unused.push_back(fmt::format("position{}", axis));
  }
  blanks["ends"] = steps;
}

}  // namespace

std::string write_verilog(const ir::Graph& graph, const Core& core, std::string_view name, const Chip& chip,
                          int word_bits) {
  const int slots = core.timing.slots;
  const std::size_t reads = reads_of(core).size();
  const Datapath datapath = write_datapath(core);
  Blanks blanks{
      {"name", std::string(name)},
      {"width", std::to_string(word_bits)},
      {"bits", std::to_string(address_bits(chip))},
      {"depth", std::to_string(chip.depth)},
      {"lanes", fmt::format("{} {}{}", core.lanes, slots > 0 ? "iteration" : "element", core.lanes > 1 ? "s" : "")},
      {"latency", std::to_string(latency_of(core))},
      {"reads", std::to_string(std::max<std::size_t>(reads, 1))},
      {"noReads", reads == 0 ? "  assign read_addresses = 0;\n" : ""},
      {"writes", std::to_string(writes_of(core))},
      {"turns", slots > 0 ? fill(ring_form, {{"slots", std::to_string(slots)}}) : std::string(one_pass_form)},
      {"base", slots > 0 ? fmt::format("{} + n", slots) : "n"},
      {"stages", std::to_string(core.timing.latency - slots)},
      {"before", std::to_string(core.timing.latency - slots - 1)},
      {"enters", slots > 0 ? "leaves" : "is_offered"},
      {"room", std::to_string(std::bit_width(core.timing.latency + credit_cycles))},
      {"datapath", datapath.text}};
  std::vector<std::string> unused{"is_selected", "read_values"};
  for (std::size_t k = 0; k < core.arguments.size(); ++k) {
    blanks["arguments"] +=
        fmt::format("    input  wire {}argument{},\n", bit_range(width_of(graph[core.arguments[k]].type)), k);
    unused.push_back(fmt::format("argument{}", k));
  }
  add_axes(core, blanks, unused);
  unused.insert(unused.end(), datapath.partly_used.begin(), datapath.partly_used.end());
  blanks["unused"] = wrapped(unused);
  return fill(core_form, blanks);
}

}  // namespace weft::fpga
