#include "ir/op.hpp"

#include <algorithm>
#include <array>

namespace weft::ir {
namespace {

using enum Domain;

// In the order of Op. The names are part of the serialised form.
constexpr auto op_table = std::to_array<OpInfo>({
    {"constant", 0, any, 0},
    {"variable", 0, any, 0},
    {"index", 0, any, 0},
    {"load", -1, any, 1},
    {"counter", 1, any, 0},
    {"carried", 1, any, 0},
    {"loop", -1, any, 0},
    {"result", 1, any, 0},
    {"cast", 1, any, 1},
    {"bitcast", 1, number, 0},
    {"neg", 1, number, 1},
    {"abs", 1, number, 1},
    {"bit_not", 1, bits, 1},
    {"sqrt", 1, floating, 8},
    {"rsqrt", 1, floating, 5},
    {"floor", 1, floating, 1},
    {"ceil", 1, floating, 1},
    {"trunc", 1, floating, 1},
    {"rint", 1, floating, 1},
    {"add", 2, number, 1},
    {"sub", 2, number, 1},
    {"mul", 2, number, 1},
    {"div", 2, number, 6},
    {"rem", 2, number, 12},
    {"floor_div", 2, integer, 12},
    {"mod", 2, integer, 12},
    {"minimum", 2, any, 1},
    {"maximum", 2, any, 1},
    {"fmin", 2, floating, 1},
    {"fmax", 2, floating, 1},
    {"copysign", 2, floating, 1},
    {"bit_and", 2, bits, 1},
    {"bit_or", 2, bits, 1},
    {"bit_xor", 2, bits, 1},
    {"shl", 2, integer, 1},
    {"shr", 2, integer, 1},
    {"eq", 2, any, 1},
    {"ne", 2, any, 1},
    {"lt", 2, any, 1},
    {"le", 2, any, 1},
    {"select", 3, any, 1},
    {"fma", 3, floating, 1},
    {"exp", 1, floating, 30},
    {"exp2", 1, floating, 30},
    {"expm1", 1, floating, 30},
    {"log", 1, floating, 30},
    {"log2", 1, floating, 30},
    {"log10", 1, floating, 30},
    {"log1p", 1, floating, 30},
    {"sin", 1, floating, 30},
    {"cos", 1, floating, 30},
    {"tan", 1, floating, 30},
    {"asin", 1, floating, 30},
    {"acos", 1, floating, 30},
    {"atan", 1, floating, 30},
    {"tanh", 1, floating, 30},
    {"cbrt", 1, floating, 30},
    {"erf", 1, floating, 30},
    {"pow", 2, floating, 60},
    {"atan2", 2, floating, 60},
    {"hypot", 2, floating, 60},
});
static_assert(op_table.size() == static_cast<std::size_t>(Op::hypot) + 1);

}  // namespace

const OpInfo& info(Op op) { return op_table.at(static_cast<std::size_t>(op)); }

std::optional<Op> parse_op(std::string_view name) {
  const auto* found = std::ranges::find(op_table, name, &OpInfo::name);
  if (found == op_table.end()) return std::nullopt;
  return static_cast<Op>(found - op_table.begin());
}

bool accepts(Domain domain, DType type) {
  switch (domain) {
    case number: return type != DType::boolean;
    case floating: return is_float(type);
    case integer: return is_integer(type);
    case bits: return !is_float(type);
    default: return true;
  }
}

}  // namespace weft::ir
