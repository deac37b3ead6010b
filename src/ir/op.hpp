// The operations of the scalar language. scalar.cpp defines the arithmetic ones.
//
// Every operation is pure and total. Floats follow IEEE 754, with nothing reassociated and nothing contracted:
// a fused multiply-add is written `fma`. Integers wrap.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "weft/dtype.hpp"

namespace weft::ir {

enum class Op : std::uint8_t {
  // Structure: see graph.hpp.
  constant,
  variable,
  index,
  load,
  counter,
  carried,
  loop,
  result,

  cast,     // Float to integer truncates and saturates, with NaN as 0. To bool is "not zero".
  bitcast,  // The same bits as another type of the same size.
  neg,
  abs,
  bit_not,
  sqrt,
  rsqrt,  // Within 4 ULP, also as a factor of a product, in any order; exact at zero, infinity and NaN.
  floor,
  ceil,
  trunc,
  rint,  // Ties go to even.

  add,
  sub,
  mul,
  div,        // Truncates on integers. In all four divisions an integer over zero gives 0.
  rem,        // Has the sign of the dividend.
  floor_div,  // Integers only.
  mod,        // Integers only; has the sign of the divisor.
  minimum,    // NaN wins.
  maximum,
  fmin,  // NaN loses.
  fmax,
  copysign,
  bit_and,
  bit_or,
  bit_xor,
  shl,  // A count that is negative or past the width shifts everything out.
  shr,
  eq,
  ne,
  lt,
  le,

  select,
  fma,

  // From a maths library, within 2 ULP (cbrt: 3) or the bounds of a GPU's driver. See also maths.hpp.
  exp,
  exp2,
  expm1,
  log,
  log2,
  log10,
  log1p,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  tanh,
  cbrt,
  erf,
  pow,
  atan2,
  hypot,
};

/// The operand types that an operation takes.
enum class Domain : std::uint8_t { any, number, floating, integer, bits };

struct OpInfo {
  std::string_view name;
  int arity;  // Negative where it varies.
  Domain domain;
  int cost;  // Roughly, in additions.
};

const OpInfo& info(Op op);
std::optional<Op> parse_op(std::string_view name);
bool accepts(Domain domain, DType type);

constexpr bool is_arithmetic(Op op) { return op >= Op::cast; }
/// Whether all devices give the same bits for it.
constexpr bool is_correctly_rounded(Op op) { return op < Op::exp && op != Op::rsqrt; }
constexpr bool is_comparison(Op op) { return op >= Op::eq && op <= Op::le; }

}  // namespace weft::ir
