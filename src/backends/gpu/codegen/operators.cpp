#include "backends/gpu/codegen/operators.hpp"

#include <cmath>

#include "backends/gpu/codegen/soft_float.hpp"
#include "backends/gpu/codegen/text.hpp"
#include "base/errors.hpp"

namespace weft::gpu {
namespace {

using ir::Op;

// In these forms $a, $b and $c are the operands, and $T their type. Integer arithmetic is done in $U, an unsigned type
// that C does not promote, so that overflow wraps.
std::string_view common_form(Op op) {
  switch (op) {
    case Op::eq: return "$a == $b";
    case Op::ne: return "$a != $b";
    case Op::lt: return "$a < $b";
    case Op::le: return "$a <= $b";
    case Op::select: return "$a ? $b : $c";
    default: return {};
  }
}

std::string_view float_form(Op op) {
  switch (op) {
    case Op::neg: return "-$a";
    case Op::add: return "$a + $b";
    case Op::sub: return "$a - $b";
    case Op::mul: return "$a * $b";
    case Op::div: return "$a / $b";
    case Op::minimum: return "$a < $b || $a != $a ? $a : $b";
    case Op::maximum: return "$a > $b || $a != $a ? $a : $b";
    case Op::fmin: return "$a < $b || $b != $b ? $a : $b";
    case Op::fmax: return "$a > $b || $b != $b ? $a : $b";
    default: return {};
  }
}

std::string_view signed_form(Op op) {
  switch (op) {
    case Op::abs: return "$a < 0 ? ($T)-($U)$a : $a";
    case Op::div: return "$b == 0 ? 0 : $b == -1 ? ($T)-($U)$a : $a / $b";
    case Op::rem: return "$b == 0 || $b == -1 ? 0 : $a % $b";
    case Op::floor_div:
      return "$b == 0 ? 0 : $b == -1 ? ($T)-($U)$a : $a / $b - ($a % $b != 0 && ($a < 0) != ($b < 0))";
    case Op::mod: return "$b == 0 || $b == -1 ? 0 : $a % $b + ($a % $b != 0 && ($a < 0) != ($b < 0) ? $b : 0)";
    case Op::shr: return "$a >> (($U)$b < $bits ? $b : $bits - 1)";
    default: return {};
  }
}

std::string_view integer_form(Op op) {
  switch (op) {
    case Op::neg: return "($T)-($U)$a";
    case Op::abs: return "$a";
    case Op::bit_not: return "($T)~$a";
    case Op::add: return "($T)(($U)$a + ($U)$b)";
    case Op::sub: return "($T)(($U)$a - ($U)$b)";
    case Op::mul: return "($T)(($U)$a * ($U)$b)";
    case Op::div:
    case Op::floor_div: return "$b == 0 ? 0 : $a / $b";
    case Op::rem:
    case Op::mod: return "$b == 0 ? 0 : $a % $b";
    case Op::minimum: return "$a < $b ? $a : $b";
    case Op::maximum: return "$a > $b ? $a : $b";
    case Op::bit_and: return "$a & $b";
    case Op::bit_or: return "$a | $b";
    case Op::bit_xor: return "$a ^ $b";
    case Op::shl: return "($U)$b < $bits ? ($T)(($U)$a << $b) : 0";
    case Op::shr: return "($U)$b < $bits ? $a >> $b : 0";
    default: bug("there is no {} on integers", ir::info(op).name);
  }
}

std::string_view form_of(Op op, DType type) {
  if (!common_form(op).empty()) return common_form(op);
  if (is_float(type)) return float_form(op);
  if (type == DType::boolean && op == Op::bit_not) return "!$a";
  return is_signed_integer(type) && !signed_form(op).empty() ? signed_form(op) : integer_form(op);
}

std::string soft_conversion(const std::string& value, DType from, DType to) {
  if (from == DType::float64 && to == DType::boolean) return fmt::format("f64_ne({}, f64_from_bits(0))", value);
  if (from == DType::float64 && is_integer(to)) {
    return fmt::format("({})f64_to_integer({}, {}, {})", type_name(to), value, literal(DType::int64, ir::lowest(to)),
                       literal(DType::uint64, ir::highest(to)));
  }
  const DType source = is_float(from) ? from : is_signed_integer(from) ? DType::int64 : DType::uint64;
  return fmt::format("{}_of_{}({})", type_name(to), type_name(source), value);
}

std::string soft_operation(Op op, std::span<const std::string> operands) {
  if (op >= Op::exp || op == Op::rem) refuse_without_float64(ir::info(op).name);
  return fmt::format("f64_{}({})", ir::info(op).name, fmt::join(operands, ", "));
}

std::string conversion(const std::string& value, DType from, DType to) {
  if (to == DType::boolean) return value + " != 0";
  if (!is_float(from) || is_float(to)) return fmt::format("({}){}", type_name(to), value);
  const auto bound = [&](ir::Bits extreme) { return literal(from, ir::convert(extreme, to, from)); };
  return fmt::format("{0} != {0} ? 0 : {0} <= {1} ? {2} : {0} >= {3} ? {4} : ({5}){0}", value, bound(ir::lowest(to)),
                     literal(to, ir::lowest(to)), bound(ir::highest(to)), literal(to, ir::highest(to)), type_name(to));
}

}  // namespace

std::string type_name(DType type) {
  if (type == DType::boolean) return "bool";
  return fmt::format("{}{}", is_float(type) ? 'f' : is_signed_integer(type) ? 'i' : 'u', 8 * size_of(type));
}

std::string stored_type_name(DType type) { return type_name(type == DType::boolean ? DType::uint8 : type); }

std::string literal(DType type, ir::Bits value) {
  if (type == DType::boolean) return value != 0 ? "true" : "false";
  const auto real = ir::from_bits<double>(ir::convert(value, type, DType::float64));
  if (is_float(type) && std::isfinite(real)) {
    const std::string text = fmt::format("{:a}{}", real, type == DType::float32 ? "F" : "");
    return std::signbit(real) ? "(" + text + ")" : text;
  }
  if (is_float(type) || std::abs(real) >= 0x1p31) return from_word(type, fmt::format("{:#x}UL", value));
  const std::string text = ir::format_scalar(type, value);
  return type == DType::int32 && real >= 0 ? text : from_word(type, text);
}

std::string literal(const Dialect& dialect, DType type, ir::Bits value) {
  const bool is_soft = dialect.has_soft_float64 && type == DType::float64;
  return is_soft ? from_word(type, fmt::format("{:#x}UL", value)) : literal(type, value);
}

std::string converter(DType from, DType to) {
  if (from == to) return "";
  return is_float(to) ? fmt::format("{}_of_{}", type_name(to), type_name(from)) : "(" + stored_type_name(to) + ")";
}

std::string from_word(DType type, const std::string& word) {
  return fmt::format(fmt::runtime(is_float(type) ? "{}_from_bits({})" : "(({}){})"), type_name(type), word);
}

std::string to_word(DType type, const std::string& value) {
  return is_float(type) ? fmt::format("((i64)bits_of_{}({}))", type_name(type), value)
                        : fmt::format("((i64){})", value);
}

std::string operation(const Dialect& dialect, Op op, DType from, DType to, std::span<const std::string> operands,
                      bool is_narrow) {
  const bool is_soft = dialect.has_soft_float64 && (from == DType::float64 || to == DType::float64);
  if (op == Op::cast) return (is_soft ? soft_conversion : conversion)(operands[0], from, to);
  if (op == Op::bitcast) return from_word(to, to_word(from, operands[0]));
  if (is_soft && op != Op::select) return soft_operation(op, operands);
  if (op == Op::rsqrt && from == DType::float32) return fmt::format("rsqrt_f32({})", operands[0]);
  const std::string_view form = form_of(op, from);
  if (form.empty()) {
    const std::string_view name = op == Op::abs ? "fabs" : op == Op::rem ? "fmod" : ir::info(op).name;
    return fmt::format("{}{}({})", name, from == DType::float32 ? dialect.float32_suffix : "",
                       fmt::join(operands, ", "));
  }
  Blanks blanks{
      {"T", type_name(from)}, {"U", size_of(from) == 8 ? "u64" : "u32"}, {"bits", std::to_string(8 * size_of(from))}};
  if (is_narrow) blanks = {{"T", "idx"}, {"U", "uidx"}, {"bits", "32"}};
  for (char name = 'a'; const std::string& operand : operands) blanks[{name++}] = operand;
  return fill(form, blanks);
}

}  // namespace weft::gpu
