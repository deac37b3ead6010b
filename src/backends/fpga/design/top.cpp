#include "backends/fpga/design/top.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "backends/fpga/codegen/datapath.hpp"
#include "backends/fpga/codegen/library.hpp"
#include "backends/fpga/codegen/operators.hpp"
#include "backends/fpga/codegen/verilog.hpp"
#include "base/source_text.hpp"

namespace weft::fpga {
namespace {

struct Signal {
  std::string_view name;
  std::size_t width;
  bool is_input;
};

constexpr auto lite_signals = std::to_array<Signal>({
    {"awaddr", 24, true},
    {"awvalid", 1, true},
    {"awready", 1, false},
    {"wdata", 32, true},
    {"wstrb", 4, true},
    {"wvalid", 1, true},
    {"wready", 1, false},
    {"bresp", 2, false},
    {"bvalid", 1, false},
    {"bready", 1, true},
    {"araddr", 24, true},
    {"arvalid", 1, true},
    {"arready", 1, false},
    {"rdata", 32, false},
    {"rresp", 2, false},
    {"rvalid", 1, false},
    {"rready", 1, true},
});

constexpr std::size_t most_banks = 32;
constexpr std::size_t exchange_arguments = 7;

// A unit that is idle drives zeros, so the shared ways to the memory are ORs.
constexpr std::string_view top_form =
    R"(// Written by Weft: a whole program, with its sequencer, its memory and its cores.
module $name (
$ports
);
  localparam WIDTH = $width, BITS = $bits, FIELD = 1 + BITS + WIDTH;
  localparam READS = $reads, WRITES = $writes, CODE = $code;

  wire clock = aclk;
  wire reset;

  // The sequencer, its instructions and its registers.
  wire [CODE-1:0]   counter, read_at, target, unit, host_read_at, host_written_at;
  wire [9:0]        operation;
  wire [63:0]       a, b, c, result;
  wire [1:0]        host_writes;
  wire              writes, sets, starts, resumes;
  wire [BITS-1:0]   sequencer_address, dma_address;
  wire [FIELD-1:0]  sequencer_write, dma_write;
  reg  [4*CODE+9:0] instructions[0:$lastInstruction];
  reg  [4*CODE+9:0] instruction;
  reg  [31:0]       lows[0:$lastRegister], highs[0:$lastRegister];
  reg  [63:0]       read, y;
  reg  [7:0]        latency;
  reg               is_any_busy;
  wire [READS*WIDTH-1:0] read_values;

  wire [CODE-1:0] read_place = irq ? host_read_at : read_at;
  wire [CODE-1:0] written_place = irq ? host_written_at : target;
  always @(posedge clock) begin
    instruction <= instructions[counter[$instructionBits-1:0]];
    read <= {highs[read_place[$registerBits-1:0]], lows[read_place[$registerBits-1:0]]};
    if (writes || host_writes[0]) lows[written_place[$registerBits-1:0]] <= writes ? result[31:0] : s_axi_wdata;
    if (writes || host_writes[1]) highs[written_place[$registerBits-1:0]] <= writes ? result[63:32] : s_axi_wdata;
  end

  weft_registers #(.FIELD(CODE), .REGISTERS($registers)) registers (
      .clock(clock), .reset(!aresetn),
      $lite,
      .is_waiting(irq), .request(target), .resumes(resumes), .aborts(reset), .read_at(host_read_at), .read(read),
      .writes(host_writes), .written_at(host_written_at));
  weft_sequencer #(.FIELD(CODE), .WIDTH(WIDTH), .BITS(BITS)) sequencer (
      .clock(clock), .reset(reset), .counter(counter), .instruction(instruction), .read_at(read_at), .read(read),
      .writes(writes), .target(target), .result(result), .operation(operation), .a(a), .b(b), .c(c), .latency(latency),
      .y(y), .read_address(sequencer_address), .read_value(read_values[WIDTH-1:0]), .write(sequencer_write),
      .sets(sets), .starts(starts), .unit(unit), .is_any_busy(is_any_busy), .is_waiting(irq), .resumes(resumes));

  // The arguments of whichever unit runs.
$arguments
  // The sequencer's arithmetic.
  reg [31:0] cycles, passes;
$operations
  always @* begin
    case (operation)
      6: {latency, y} = {8'd0, $counts};
$cases      default: {latency, y} = 0;
    endcase
  end

  wire is_dma_busy, is_memory_busy, is_memory_ready;
  weft_dma #(.WIDTH(WIDTH), .BITS(BITS)) dma (
      .clock(clock), .reset(reset), .receives(starts && unit == 0), .sends(starts && unit == 1),
      .address(argument0[BITS-1:0]), .count(argument1[BITS:0]), .size(argument2[1:0]), .is_busy(is_dma_busy),
      .in(s_axis_host_tdata), .in_valid(s_axis_host_tvalid), .in_ready(s_axis_host_tready), .out(m_axis_host_tdata),
      .out_valid(m_axis_host_tvalid), .out_last(m_axis_host_tlast), .out_ready(m_axis_host_tready),
      .read_address(dma_address), .read_value(read_values[WIDTH-1:0]), .write(dma_write));

  // The cores' streams join, and go to the sink that argument 0 names.
  wire [2:0]              sink = argument0[2:0];
  wire                    runs_core = operation == 6 && unit >= 3;
  wire [WRITES*FIELD-1:0] beat, written;
  wire                    beat_valid, beat_ready;
$units
  assign beat_valid = $valid;
  assign beat_ready = $ready;
  wire [READS*BITS-1:0] read_addresses;
$joins
  weft_memory #(.WIDTH(WIDTH), .BITS(BITS), .BANK_BITS($bankBits), .READS(READS), .WRITES(WRITES)) memory (
      .clock(clock), .reset(reset), .read_addresses(read_addresses), .read_values(read_values), .beat(written),
      .is_ready(is_memory_ready), .is_busy(is_memory_busy));

  always @(posedge clock) begin
    is_any_busy <= $busy;
    cycles <= starts ? 0 : cycles + {31'd0, is_any_busy};
    passes <= starts ? 0 : passes + {31'd0, $passes};
  end

  wire unused = &{1'b0, a, b, c, counter, read_place, written_place, cycles, passes, beat_valid, beat_ready, runs_core,
      $unused};

  // Yosys reads one long block in quadratic time, so each word has its own.
$contents
endmodule
)";

constexpr std::string_view core_instance_form = R"(
  wire $k_clock, $k_is_busy, $k_begins_pass, $k_valid;
  wire $k_is_selected = runs_core && unit == $unit;
  wire [$reads*BITS-1:0] $k_addresses;
  wire [$writes*FIELD-1:0] $k_beat;
  weft_idle $k_idle (.clock(clock), .is_awake(reset || $k_is_selected), .own_clock($k_clock));
  (* keep_hierarchy *)
  $module $k (
      .clock($k_clock), .reset(reset), .is_selected($k_is_selected), .start(starts && $k_is_selected),
      .is_busy($k_is_busy), .begins_pass($k_begins_pass),
      $arguments,
      .read_addresses($k_addresses), .read_values(read_values[$reads*WIDTH-1:0]), .beat($k_beat),
      .beat_valid($k_valid), .beat_ready(beat_ready));
)";

constexpr std::string_view scanner_form = R"(
  wire             scanner_is_busy;
  wire [FIELD-1:0] scanner_write;
  weft_scanner #(.BITS(BITS)) scanner (
      .clock(clock), .start(starts), .takes_maximum(argument0[3]), .scans(argument0[4]), .compacts(argument0[5]),
      .in(beat[FIELD-1:0]), .in_valid(beat_valid && sink == 1 && !reset), .write(scanner_write),
      .is_busy(scanner_is_busy));
)";

constexpr std::string_view reducer_form = R"(
  wire             $k_clock, $k_is_busy, $k_ready;
  wire [63:0]      $k_a, $k_b;
  wire [FIELD-1:0] $k_write;
  weft_idle $k_idle (.clock(clock), .is_awake(reset || (runs_core && sink == $sink)), .own_clock($k_clock));
$operator  weft_reducer #(.BITS(BITS), .LATENCY($latency), .IDENTITY($identity)) $k (
      .clock($k_clock), .reset(reset), .start(starts), .leaf(argument1[31:0]), .line(argument2[31:0]),
      .last_lane(argument3[4:0]), .in(beat[FIELD-2:0]), .in_valid(beat_valid && sink == $sink), .in_ready($k_ready),
      .a($k_a), .b($k_b), .y($k_y), .write($k_write), .is_busy($k_is_busy));
)";

constexpr std::string_view exchange_form = R"(
  wire               exchange_is_busy;
  wire [BITS-1:0]    exchange_address;
  wire [FIELD-1:0]   exchange_write;
  wire [WIDTH-1:0]   sent;
  wire [2*WIDTH-1:0] received;
  wire [1:0]         sent_valid, sent_ready, received_valid, received_ready;
  weft_exchange #(.WIDTH(WIDTH), .BITS(BITS)) exchange (
      .clock(clock), .reset(reset), .start(starts && unit == 2), .is_forwards(argument0[0]), .low(argument1[BITS-1:0]),
      .high(argument2[BITS-1:0]), .send_at(argument3[BITS-1:0]), .receive_at(argument4[BITS-1:0]),
      .own(argument5[BITS:0]), .count(argument6[BITS:0]), .is_busy(exchange_is_busy), .sent(sent),
      .sent_valid(sent_valid), .sent_ready(sent_ready), .received(received), .received_valid(received_valid),
      .received_ready(received_ready), .read_address(exchange_address), .read_value(read_values[WIDTH-1:0]),
      .write(exchange_write));
)";

constexpr std::string_view link_form = R"(  weft_link #(.WIDTH(WIDTH), .BITS(8)) to_$to (
      .clock(clock), .reset(reset), .sent(sent), .sent_valid(sent_valid[$n]), .sent_ready(sent_ready[$n]),
      .received(received[$n*WIDTH+:WIDTH]), .received_valid(received_valid[$n]), .received_ready(received_ready[$n]),
      .m_tdata(m_axis_$to_tdata), .m_tvalid(m_axis_$to_tvalid), .m_tready(m_axis_$to_tready),
      .m_credit(m_axis_$to_credit), .s_tdata(s_axis_$from_tdata), .s_tvalid(s_axis_$from_tvalid),
      .s_tready(s_axis_$from_tready), .s_credit(s_axis_$from_credit));
)";

int bits_for(std::size_t count) { return std::max(1, static_cast<int>(std::bit_width(count - 1))); }

std::string any_of_these(const std::vector<std::string>& signals, std::string_view none) {
  std::string text;
  for (std::size_t k = 0; k < signals.size(); ++k)
    text += (k == 0 ? "" : k % 3 == 0 ? " |\n      " : " | ") + signals[k];
  return signals.empty() ? std::string(none) : text;
}

class TopWriter {
 public:
  TopWriter(const Design& design, const std::string& name) : design_(design), code_(design.code), name_(name) {}

  std::string write() {
    add_ports();
    add_code();
    add_operations();
    for (std::size_t module = 0; module < design_.modules.size(); ++module) add_core(module);
    add_sinks();
    if (design_.chip.ring > 1) add_links();
    add_joins();
    blanks_.insert({{"name", name_},
                    {"width", std::to_string(design_.word_bits)},
                    {"bits", std::to_string(address_bits(design_.chip))},
                    {"units", ""},
                    {"valid", any_of_these(valid_, "1'b0")},
                    {"busy", any_of_these(busy_, "")},
                    {"passes", any_of_these(passes_, "1'b0")},
                    {"counts", design_.is_traced ? "passes, cycles" : "64'd0"},
                    {"unused", wrapped(unused_)}});
    return fill(top_form, blanks_);
  }

 private:
  void add_ports() {
    std::vector<std::string> ports;
    for (const auto& [name, width, is_input] : ports_of(design_))
      ports.push_back(fmt::format("    {} wire {}{}", is_input ? "input " : "output", bit_range(width), name));
    blanks_["ports"] = fmt::format("{}", fmt::join(ports, ",\n"));
    std::vector<std::string> connections;
    for (const Signal& signal : lite_signals) connections.push_back(fmt::format(".{0}(s_axi_{0})", signal.name));
    blanks_["lite"] = wrapped(connections);
  }

  void add_code() {
    const std::size_t arguments = std::max(code_.arguments, design_.chip.ring > 1 ? exchange_arguments : 0);
    const int bits = bits_for(std::max({code_.instructions.size(), std::size_t{code_.registers}, arguments}));
    blanks_.insert({{"code", std::to_string(bits)},
                    {"registers", std::to_string(code_.registers)},
                    {"lastRegister", std::to_string(code_.registers - 1)},
                    {"registerBits", std::to_string(bits_for(code_.registers))},
                    {"lastInstruction", std::to_string(code_.instructions.size() - 1)},
                    {"instructionBits", std::to_string(bits_for(code_.instructions.size()))}});
    std::string& contents = blanks_["contents"];
    for (std::size_t k = 0; const auto& [opcode, target, a, b, c] : code_.instructions) {
      contents += fmt::format("  initial instructions[{0}] = {{10'd{2}, {1}'d{3}, {1}'d{4}, {1}'d{5}, {1}'d{6}}};\n",
                              k++, bits, ir::slot(opcode), target, a, b, c);
    }
    std::map<RegisterId, ir::Bits> known = code_.constants;
    for (const std::optional<ir::VariableId> flag : {design_.is_visited, design_.is_traced}) {
      if (flag) known.emplace(code_.variables.at(*flag), 0);
    }
    for (const auto& [place, value] : known)
      contents += fmt::format("  initial highs[{0}] = 32'h{1:x};\n  initial lows[{0}] = 32'h{2:x};\n", place,
                              value >> 32, value & 0xffff'ffff);
    for (std::size_t k = 0; k < arguments; ++k) {
      blanks_["arguments"] += fmt::format(
          "  reg [63:0] argument{0};\n  always @(posedge clock) if (sets && target == {0}) argument{0} <= a;\n", k);
      unused_.push_back(fmt::format("argument{}", k));
    }
  }

  void add_operations() {
    std::string& text = blanks_["operations"];
    std::string& cases = blanks_["cases"];
    for (std::size_t opcode = ir::slot(Opcode::first_operation); const Operation& operation : code_.operations) {
      const Hardware hardware = hardware_for(operation);
      const std::string name = fmt::format("{}{}", ir::info(operation.op).name, opcode);
      std::vector<std::string> operands;
      for (int k = 0; k < ir::info(operation.op).arity; ++k) {
        const int width = operation.op == ir::Op::select && k == 0 ? 1 : width_of(operation.from);
        operands.push_back(fmt::format("{}_{}", name, "abc"[k]));
        text += fmt::format("  wire {}{} = {}[{}:0];\n", bit_range(width), operands.back(), "abc"[k], width - 1);
      }
      if (hardware.drops_bits) unused_.push_back(operands[0]);
      const std::string clock = hardware.module.empty() ? "clock" : name + "_clock";
      if (!hardware.module.empty()) {
        text += fmt::format(
            "  wire {0};\n  weft_idle {1}_idle (.clock(clock), .is_awake(operation == {2}), .own_clock({0}));\n", clock,
            name, opcode);
      }
      text += instantiate(hardware, operation.to, name, operands, clock);
      const int spare = 64 - width_of(operation.to);
      cases += fmt::format("      {}: {{latency, y}} = {{8'd{}, {}{}}};\n", opcode++, hardware.latency,
                           spare > 0 ? fmt::format("{}'d0, ", spare) : "", name);
    }
  }

  void add_core(std::size_t module) {
    const Part& part = design_.parts[design_.modules[module]];
    const Core& core = part.core.value();
    std::vector<std::string> arguments;
    for (std::size_t k = 0; k < core.arguments.size(); ++k) {
      arguments.push_back(fmt::format(".argument{}(argument{}[{}:0])", k, first_core_argument + k,
                                      width_of(design_.program.graph[core.arguments[k]].type) - 1));
    }
    const std::size_t reads = std::max<std::size_t>(reads_of(core).size(), 1);
    blanks_["units"] += fill(core_instance_form, {{"k", part.label},
                                                  {"module", module_name(design_, name_, module)},
                                                  {"unit", std::to_string(ir::slot(Unit::first_core) + module)},
                                                  {"reads", std::to_string(reads)},
                                                  {"writes", std::to_string(writes_of(core))},
                                                  {"arguments", wrapped(arguments)}});
    addresses_.resize(std::max(addresses_.size(), reads));
    fields_.resize(std::max(fields_.size(), writes_of(core)));
    for (std::size_t k = 0; k < reads; ++k)
      addresses_[k].push_back(fmt::format("{}_addresses[{}*BITS+:BITS]", part.label, k));
    for (std::size_t k = 0; k < writes_of(core); ++k)
      fields_[k].push_back(fmt::format("{}_beat[{}*FIELD+:FIELD]", part.label, k));
    valid_.push_back(part.label + "_valid");
    busy_.push_back(part.label + "_is_busy");
    passes_.push_back(part.label + "_begins_pass");
  }

  void add_sinks() {
    std::set<Sink> sinks;
    for (const Part& part : design_.parts) sinks.insert(part.sink);
    sinks.erase(Sink::memory);
    std::string& ready = blanks_["ready"];
    for (const Sink sink : sinks) {
      const std::string name = sink == Sink::scanner ? "scanner" : fmt::format("reducer{}", ir::slot(sink));
      busy_.push_back(name + "_is_busy");
      single_writes_.push_back(name + "_write");
      blanks_["units"] += sink == Sink::scanner ? std::string(scanner_form) : reducer(sink, name);
      if (sink != Sink::scanner) ready += fmt::format("sink == {} ? {}_ready : ", ir::slot(sink), name);
    }
    ready += "is_memory_ready";
  }

  static std::string reducer(Sink sink, const std::string& name) {
    const DType type = sink == Sink::integer_product ? DType::uint64 : DType::float64;
    const Hardware hardware = hardware_for({sink == Sink::float_sum ? ir::Op::add : ir::Op::mul, type, type});
    return fill(reducer_form,
                {{"k", name},
                 {"sink", std::to_string(ir::slot(sink))},
                 {"operator", instantiate(hardware, type, name + "_y", {name + "_a", name + "_b"}, name + "_clock")},
                 {"latency", std::to_string(hardware.latency)},
                 {"identity", literal(type, ir::convert(sink == Sink::float_sum ? 0 : 1, DType::int64, type))}});
  }

  void add_links() {
    blanks_["units"] += std::string(exchange_form) +
                        fill(link_form, {{"n", "1"}, {"to", "next"}, {"from", "previous"}}) +
                        fill(link_form, {{"n", "0"}, {"to", "previous"}, {"from", "next"}});
    busy_.emplace_back("exchange_is_busy");
    single_writes_.emplace_back("exchange_write");
    addresses_[0].emplace_back("exchange_address");
  }

  void add_joins() {
    std::string& text = blanks_["joins"];
    for (std::size_t k = 0; k < addresses_.size(); ++k)
      text += fmt::format("  assign read_addresses[{}*BITS+:BITS] = {};\n", k, any_of_these(addresses_[k], ""));
    for (std::size_t k = 0; k < fields_.size(); ++k) {
      text += fmt::format("  assign beat[{}*FIELD+:FIELD] = {};\n", k, any_of_these(fields_[k], "0"));
      text += fmt::format("  assign written[{0}*FIELD+:FIELD] = {1};\n", k,
                          k > 0 ? fmt::format("beat[{}*FIELD+:FIELD]", k)
                                : "(sink == 0 ? beat[FIELD-1:0] : 0) |\n      " + any_of_these(single_writes_, ""));
    }
    blanks_.insert({{"reads", std::to_string(addresses_.size())},
                    {"writes", std::to_string(fields_.size())},
                    {"bankBits", std::to_string(bits_for(std::min(fields_.size(), most_banks)))}});
  }

  const Design& design_;
  const SequencerCode& code_;
  const std::string& name_;
  Blanks blanks_;
  // The signals that are joined: for each port of the memory, for each field of a beat, and so on.
  std::vector<std::vector<std::string>> addresses_{{std::string("sequencer_address"), std::string("dma_address")}};
  std::vector<std::vector<std::string>> fields_ = std::vector<std::vector<std::string>>(1);
  std::vector<std::string> single_writes_{"sequencer_write", "dma_write"};
  std::vector<std::string> busy_{"is_dma_busy", "is_memory_busy"};
  std::vector<std::string> valid_;
  std::vector<std::string> passes_;
  std::vector<std::string> unused_;
};

}  // namespace

std::vector<Port> ports_of(const Design& design) {
  std::vector<Port> ports{{"aclk", 1, true}, {"aresetn", 1, true}, {"irq", 1, false}};
  for (const auto& [name, width, is_input] : lite_signals)
    ports.push_back({fmt::format("s_axi_{}", name), width, is_input});
  const auto add_streams = [&](const std::string& peer, std::size_t width, bool has_credits) {
    for (const bool is_input : {true, false}) {
      const std::string name = (is_input ? "s_axis_" : "m_axis_") + peer;
      ports.insert(
          ports.end(),
          {{name + "_tdata", width, is_input}, {name + "_tvalid", 1, is_input}, {name + "_tready", 1, !is_input}});
      if (has_credits) ports.push_back({name + "_credit", 1, !is_input});
    }
  };
  add_streams("host", 64, false);
  ports.push_back({"m_axis_host_tlast", 1, false});
  if (design.chip.ring == 1) return ports;
  for (const char* peer : {"previous", "next"}) add_streams(peer, design.word_bits, true);
  return ports;
}

std::string module_name(const Design& design, const std::string& name, std::size_t module) {
  return name + "_" + design.parts[design.modules[module]].label;
}

std::vector<SourceFile> write_design(const Design& design, const std::string& name) {
  std::vector<SourceFile> files{{name + ".v", TopWriter(design, name).write()}};
  for (std::size_t module = 0; module < design.modules.size(); ++module) {
    const std::string own = module_name(design, name, module);
    files.push_back({own + ".v", write_verilog(design.program.graph, design.parts[design.modules[module]].core.value(),
                                               own, design.chip, design.word_bits)});
  }
  std::ranges::copy(library_for(files), std::back_inserter(files));
  return files;
}

}  // namespace weft::fpga
