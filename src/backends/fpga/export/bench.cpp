#include "backends/fpga/export/bench.hpp"

#include <fmt/format.h>

#include <ranges>

#include "backends/fpga/codegen/datapath.hpp"
#include "backends/fpga/codegen/verilog.hpp"
#include "base/source_text.hpp"

namespace weft::fpga {
namespace {

constexpr std::string_view top_form =
    R"(// Written by Weft. Runs each core on its vectors, and prints PASS if all agree.
module $name_bench;
  reg clock = 0;
  reg reset = 1;
  always #1 clock = !clock;
  initial #8 reset = 0;

  wire [$count-1:0] is_done, has_failed;
$cores
  always @(posedge clock) begin
    if (!reset && |has_failed) $fatal(1, "FAIL");
    if (!reset && &is_done) begin
      $display("PASS");
      $finish;
    end
  end
endmodule
)";

constexpr std::string_view core_form =
    R"(// Written by Weft. Runs the core twice: at full speed, and with stalls on every stream.
module $core_bench (
    input  wire clock,
    input  wire reset,
    output wire is_done,
    output wire has_failed
);
  wire restart, stalls, has_received;
$wires
  assign aclk = clock;
  assign aresetn = !reset;

  $module core (
      $connections);

  weft_bench_host #(.NAME("$core"), .WORDS($words), .FILE("$folder$core_arguments.hex")) host (
      $lite,
      .clock(clock), .reset(reset), .has_received(has_received), .restart(restart), .stalls(stalls), .is_done(is_done));
$sources
  weft_bench_sink #(.NAME("$core"), .WIDTH($width), .BEATS($beats), .FILE("$folder$core_out.hex")) sink (
      .clock(clock), .restart(restart), .stalls(stalls), .tdata(m_axis_out_tdata), .tvalid(m_axis_out_tvalid),
      .tready(m_axis_out_tready), .tlast(m_axis_out_tlast), .has_received(has_received), .has_failed(has_failed));
endmodule
)";

constexpr std::string_view source_form = R"(
  weft_bench_source #(.WIDTH($width), .BEATS($beats), .FILE("$folder$file"), .SEED($seed)) $port_source (
      .clock(clock), .restart(restart), .stalls(stalls), .tdata($port_tdata), .tvalid($port_tvalid),
      .tready($port_tready));
)";

std::string hex_of(const Beats& beats, std::size_t beat) {
  std::string text;
  for (const std::byte byte : std::span(beats.bytes).subspan(beat * beats.width, beats.width) | std::views::reverse)
    text += fmt::format("{:02x}", std::to_integer<int>(byte));
  return text;
}

// One line for each beat, followed by `_` and its mask if there is one.
std::string hex_file(const Beats& beats, const Beats* mask = nullptr) {
  std::string text;
  for (std::size_t beat = 0; beat < beats.count(); ++beat)
    text += hex_of(beats, beat) + (mask != nullptr ? "_" + hex_of(*mask, beat) : "") + "\n";
  return text;
}

Blanks blanks_for(const Beats& beats) {
  return {{"folder", std::string(bench_folder)},
          {"width", std::to_string(8 * beats.width)},
          {"beats", std::to_string(beats.count())}};
}

void add_core(const ir::Graph& graph, const Part& part, const std::string& prefix, const Vectors& vectors,
              std::vector<SourceFile>& files) {
  const Core& core = *part.core;
  const std::string name = prefix + "_" + part.label;
  const Traffic& traffic = vectors.traffic;
  Blanks blanks = blanks_for(traffic.output);
  blanks.insert({{"core", name},
                 {"module", prefix + "_" + part.module},
                 {"words", std::to_string(traffic.arguments.size())},
                 {"sources", ""}});

  std::vector<std::string> connections;
  std::vector<std::string> lite;
  for (const Port& port : ports_of(graph, core)) {
    blanks["wires"] += fmt::format("  wire {}{};\n", bit_range(port.width), port.name);
    connections.push_back(fmt::format(".{0}({0})", port.name));
    if (port.name.starts_with("s_axi_")) lite.push_back(connections.back());
  }
  blanks.insert({{"connections", wrapped(connections)}, {"lite", wrapped(lite)}});

  for (std::size_t k = 0; const std::string& port : input_streams(core)) {
    files.push_back({fmt::format("{}{}.hex", name, port.substr(port.rfind('_'))), hex_file(traffic.inputs[k])});
    Blanks own = blanks_for(traffic.inputs[k++]);
    own.insert({{"port", port}, {"file", files.back().name}, {"seed", std::to_string(k)}});
    blanks["sources"] += fill(source_form, own);
  }
  files.push_back({name + "_arguments.hex", fmt::format("{:08x}\n", fmt::join(traffic.arguments, "\n"))});
  files.push_back({name + "_out.hex", hex_file(traffic.output, &vectors.mask)});
  files.push_back({name + "_bench.v", fill(core_form, blanks)});
}

}  // namespace

std::vector<SourceFile> write_bench(const Design& design, const std::string& name,
                                    const std::map<const Part*, Vectors>& vectors) {
  std::vector<SourceFile> files;
  std::string cores;
  std::size_t count = 0;
  for (const Part* part : cores_of(design)) {
    if (!vectors.contains(part)) continue;
    add_core(design.program.graph, *part, name, vectors.at(part), files);
    cores += fmt::format(
        "  {0}_{1}_bench {1} (.clock(clock), .reset(reset), .is_done(is_done[{2}]), .has_failed(has_failed[{2}]));\n",
        name, part->label, count++);
  }
  files.push_back(
      {name + "_bench.v", fill(top_form, {{"name", name}, {"count", std::to_string(count)}, {"cores", cores}})});
  return files;
}

}  // namespace weft::fpga
