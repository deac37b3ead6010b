// The latencies here must match those that the modules in verilog/ state.
#include "backends/fpga/codegen/operators.hpp"

#include <algorithm>
#include <bit>

#include "base/errors.hpp"

namespace weft::fpga {
namespace {

using ir::Op;

constexpr int bank_latency = 2;
constexpr int multiply_latency = 3;  // Synthesis moves the registers into the multiplier.

int fraction_bits(DType type) { return type == DType::float32 ? 23 : 52; }

std::string format_of(DType type, std::string_view prefix = "") {
  return fmt::format(".{0}E({1}), .{0}M({2})", prefix, width_of(type) - 1 - fraction_bits(type), fraction_bits(type));
}

Hardware on_floats(Op op, DType type) {
  const auto module = [&](const char* name, int latency, std::string_view more = "") {
    return Hardware{latency, "", fmt::format("weft_float_{}", name), format_of(type) + std::string(more)};
  };
  switch (op) {
    case Op::add: return module("add", 7);
    case Op::sub: return module("add", 7, ", .SUBTRACTS(1)");
    case Op::mul: return module("multiply", 6);
    case Op::fma: return module("fma", 8);
    case Op::div: return module("divide", fraction_bits(type) + 9);
    case Op::sqrt: return module("sqrt", fraction_bits(type) + 8);
    case Op::rint: return module("round", 1, ", .MODE(0)");
    case Op::trunc: return module("round", 1, ", .MODE(1)");
    case Op::floor: return module("round", 1, ", .MODE(2)");
    case Op::ceil: return module("round", 1, ", .MODE(3)");
    case Op::lt: return module("compare", 1, ", .RELATIONS(4'b1000)");
    case Op::le: return module("compare", 1, ", .RELATIONS(4'b1100)");
    case Op::eq: return module("compare", 1, ", .RELATIONS(4'b0100)");
    case Op::ne: return module("compare", 1, ", .RELATIONS(4'b1011)");
    default: bug("{} of floats has no hardware", ir::info(op).name);
  }
}

Hardware cast(DType from, DType to) {
  const auto between = [](DType real, DType whole) {
    return fmt::format("{}, .WIDTH({}), .SIGNED({:d})", format_of(real), width_of(whole), is_signed_integer(whole));
  };
  if (is_float(from) && is_float(to))
    return {4, "", "weft_float_to_float", format_of(from) + ", " + format_of(to, "TO_")};
  if (is_float(from)) return {2, "", "weft_float_to_integer", between(from, to)};
  if (is_float(to)) return {5, "", "weft_integer_to_float", between(to, from)};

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

std::string literal(DType type, ir::Bits value) {
  return fmt::format("{}'h{:x}", width_of(type), value & ~ir::Bits{0} >> (64 - width_of(type)));
}

Hardware hardware_for(const ir::Graph& graph, const ir::Node& node) {
  const DType type = graph[node.operands.back()].type;
  if (node.op == Op::select) return {1, "$a ? $b : $c"};
  if (node.op == Op::bitcast) return {0, "$a"};
  if (node.op == Op::cast) return cast(type, node.type);
  return is_float(type) ? on_floats(node.op, type) : on_integers(graph, node, type);
}

int latency_of(const ir::Graph& graph, ir::Expr expr) {
  const ir::Node& node = graph[expr];
  return ir::is_arithmetic(node.op) ? hardware_for(graph, node).latency : node.op == Op::load ? bank_latency : 0;
}

}  // namespace weft::fpga
