// The latencies here must match those that the modules in verilog/ state.
#include "backends/fpga/codegen/operators.hpp"

#include <algorithm>
#include <bit>

#include "base/errors.hpp"
#include "base/source_text.hpp"

namespace weft::fpga {
namespace {

using ir::Op;

constexpr int read_latency = 3;
constexpr int multiply_latency = 3;  // Synthesis moves the registers into the multiplier.

int fraction_bits(DType type) { return type == DType::float32 ? 23 : 52; }

std::string format_of(DType type, std::string_view prefix = "") {
  return fmt::format(".{0}E({1}), .{0}M({2})", prefix, width_of(type) - 1 - fraction_bits(type), fraction_bits(type));
}

constexpr int product_latency = 8;  // Either width has six pieces.

int normalise_latency(int width) { return static_cast<int>(std::bit_width(width - 1U)) + 1; }
int pack_latency(int width) { return normalise_latency(width) + 7; }

Hardware on_floats(Op op, DType type) {
  const int fraction = fraction_bits(type);
  const auto module = [&](const char* name, int latency, std::string_view more = "") {
    return Hardware{latency, "", fmt::format("weft_float_{}", name), format_of(type) + std::string(more)};
  };
  switch (op) {
    case Op::add: return module("add", 8 + pack_latency(fraction + 5));
    case Op::sub: return module("add", 8 + pack_latency(fraction + 5), ", .SUBTRACTS(1)");
    case Op::mul: return module("multiply", product_latency + pack_latency(2 * fraction + 2));
    case Op::fma: return module("fma", product_latency + 5 + pack_latency(3 * fraction + 9));
    case Op::div: return module("divide", normalise_latency(fraction + 1) + fraction + 4 + pack_latency(fraction + 4));
    case Op::sqrt: return module("sqrt", normalise_latency(fraction + 1) + fraction + 2 + pack_latency(fraction + 3));
    case Op::rint: return module("round", 5, ", .MODE(0)");
    case Op::trunc: return module("round", 5, ", .MODE(1)");
    case Op::floor: return module("round", 5, ", .MODE(2)");
    case Op::ceil: return module("round", 5, ", .MODE(3)");
    case Op::lt: return module("compare", 2, ", .RELATIONS(4'b1000)");
    case Op::le: return module("compare", 2, ", .RELATIONS(4'b1100)");
    case Op::eq: return module("compare", 2, ", .RELATIONS(4'b0100)");
    case Op::ne: return module("compare", 2, ", .RELATIONS(4'b1011)");
    default: bug("{} of floats has no hardware", ir::info(op).name);
  }
}

Hardware cast(DType from, DType to) {
  const auto between = [](DType real, DType whole) {
    return fmt::format("{}, .WIDTH({}), .SIGNED({:d})", format_of(real), width_of(whole), is_signed_integer(whole));
  };
  if (is_float(from) && is_float(to))
    return {pack_latency(fraction_bits(from) + 1), "", "weft_float_to_float",
            format_of(from) + ", " + format_of(to, "TO_")};
  if (is_float(from)) return {5, "", "weft_float_to_integer", between(from, to)};
  if (is_float(to)) return {2 + pack_latency(width_of(from)), "", "weft_integer_to_float", between(to, from)};

  const int added = width_of(to) - width_of(from);
  if (added == 0) return {0, "$a"};
  if (added < 0) return {.expression = fmt::format("$a[{}:0]", width_of(to) - 1), .drops_bits = true};
  if (!is_signed_integer(from)) return {0, fmt::format("{{{}'d0, $a}}", added)};
  return {0, fmt::format("{{{{{}{{$a[{}]}}}}, $a}}", added, width_of(from) - 1)};
}

// A count above the width is clamped to the width.
Hardware shift(const ir::Graph& graph, const ir::Node& node) {
  const auto width = static_cast<ir::Bits>(width_of(node.type));
  const char* const shifted = node.op == Op::shl ? "$a <<" : is_signed_integer(node.type) ? "$signed($a) >>>" : "$a >>";
  if (const ir::Node& count = graph[node.operands[1]]; count.op == Op::constant)
    return {0, fmt::format("{} {}", shifted, std::min(count.payload, width))};
  const auto bits = std::bit_width(width);
  return {1, fmt::format("{0} ($b >= {1} ? {2}'d{1} : $b[{3}:0])", shifted, width, bits, bits - 1)};
}

Hardware on_integers(const ir::Graph& graph, const ir::Node& node, DType type) {
  const auto is_constant = [&](ir::Expr operand) { return graph[operand].op == Op::constant; };
  const int logic_latency = std::ranges::any_of(node.operands, is_constant) ? 0 : 1;
  switch (node.op) {
    case Op::neg: return {1, "-$a"};
    case Op::add: return {1, "$a + $b"};
    case Op::sub: return {1, "$a - $b"};
    case Op::mul: return {multiply_latency, "$a * $b"};
    case Op::div: return {width_of(type), "", "weft_divide", fmt::format(".WIDTH({})", width_of(type))};
    case Op::bit_not: return {0, "~$a"};
    case Op::bit_and: return {logic_latency, "$a & $b"};
    case Op::bit_or: return {logic_latency, "$a | $b"};
    case Op::bit_xor: return {logic_latency, "$a ^ $b"};
    case Op::shl:
    case Op::shr: return shift(graph, node);
    case Op::eq: return {1, "$a == $b"};
    case Op::ne: return {1, "$a != $b"};
    case Op::lt: return {1, is_signed_integer(type) ? "$signed($a) < $signed($b)" : "$a < $b"};
    default: bug("{} of integers has no hardware", ir::info(node.op).name);
  }
}

}  // namespace

int width_of(DType type) { return type == DType::boolean ? 1 : 8 * static_cast<int>(size_of(type)); }

std::string bit_range(std::size_t width) { return width == 1 ? "" : fmt::format("[{}:0] ", width - 1); }

std::string literal(DType type, ir::Bits value) {
  return fmt::format("{}'h{:x}", width_of(type), lowest_bits(type, value));
}

Hardware hardware_for(const ir::Graph& graph, const ir::Node& node) {
  const DType type = graph[node.operands.back()].type;
  if (node.op == Op::select) return {1, "$a ? $b : $c"};
  if (node.op == Op::bitcast) return {0, "$a"};
  if (node.op == Op::cast) return cast(type, node.type);
  return is_float(type) ? on_floats(node.op, type) : on_integers(graph, node, type);
}

// In a core most 64-bit sums are positions, whose upper bits synthesis removes. Here all bits count.
Hardware hardware_for(const Operation& operation) {
  const auto [op, from, to] = operation;
  if (!is_float(from) && width_of(from) == 64 && (op == Op::add || op == Op::sub || op == Op::lt)) {
    return {2, "", "weft_long_integer",
            fmt::format(".SUBTRACTS({:d}), .COMPARES({:d}), .SIGNED({:d})", op != Op::add, op == Op::lt,
                        is_signed_integer(from))};
  }
  ir::Graph graph;
  ir::Node node{op, to};
  node.operands.assign(ir::info(op).arity, graph.variable({}, from));
  return hardware_for(graph, node);
}

// An instance that keeps its hierarchy is synthesised once for all like it. One with a constant operand is flattened
// instead, so that the constant shrinks it.
std::string instantiate(const Hardware& hardware, DType type, const std::string& name,
                        const std::vector<std::string>& operands, std::string_view clock) {
  const std::string signal = bit_range(width_of(type)) + name;
  Blanks blanks;
  std::string connections;
  for (char port = 'a'; const std::string& operand : operands) {
    blanks[std::string(1, port)] = operand;
    connections += fmt::format(".{}({}), ", port++, operand);
  }
  if (!hardware.module.empty()) {
    const bool has_constant = connections.find("'h") != std::string::npos;
    return fmt::format("  wire {};\n{}  {} #({}) {}_unit (.clock({}), {}.y({}));\n", signal,
                       has_constant ? "" : "  (* keep_hierarchy *)\n", hardware.module, hardware.parameters, name,
                       clock, connections, name);
  }
  const std::string value = fill(hardware.expression, blanks);
  if (hardware.latency == 0) return fmt::format("  wire {} = {};\n", signal, value);
  if (hardware.latency == 1)
    return fmt::format("  reg  {};\n  always @(posedge {}) {} <= {};\n", signal, clock, name, value);
  return fmt::format("  wire {};\n  weft_delay #(.WIDTH({}), .DEPTH({})) {}_delay (.clock({}), .in({}), .out({}));\n",
                     signal, width_of(type), hardware.latency, name, clock, value, name);
}

int latency_of(const ir::Graph& graph, ir::Expr expr) {
  const ir::Node& node = graph[expr];
  return ir::is_arithmetic(node.op) ? hardware_for(graph, node).latency : node.op == Op::load ? read_latency : 0;
}

}  // namespace weft::fpga
