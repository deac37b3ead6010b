#include "autodiff/scalar_rules.hpp"

#include <numbers>

#include "base/errors.hpp"

namespace weft::autodiff {
namespace {

Term indicator(const Term& condition, const Term& model) { return condition.as(model.type()); }
Term sign_bit_of(const Term& x) { return apply(Op::copysign, {1, x}); }

// The derivative of a power by its base. Low powers need no call.
Term power_slope(Builder& builder, const Term& base, const Term& exponent) {
  const Term lower = exponent - 1;
  for (const int known : {1, 2, 3}) {
    if (lower.expr() != builder.graph.number(base.type(), known)) continue;
    return exponent * (known == 1 ? base : known == 2 ? base * base : base * base * base);
  }
  return exponent * apply(Op::pow, {base, where((exponent == 0) & (base == 0), 1, lower)});
}

// `a` is the first operand and `b` the second, and `y` is the value.
Term partial(Builder& builder, Op op, bool is_first, const Term& a, const Term& b, const Term& y) {
  const Term& own = is_first ? a : b;
  const Term& other = is_first ? b : a;
  switch (op) {
    case Op::mul:
    case Op::fma: return other;
    case Op::div: return is_first ? 1 / b : -(y * (1 / b));
    case Op::rem: return -apply(Op::rint, {(a - y) / b});
    case Op::abs: return indicator(a > 0, a) - indicator(a < 0, a);
    case Op::copysign: return sign_bit_of(a) * sign_bit_of(b);
    case Op::minimum: return where(a == b, 0.5, 1 - indicator(other < own, a));
    case Op::maximum: return where(a == b, 0.5, 1 - indicator(other > own, a));
    case Op::fmin: return where(a == b, 0.5, indicator((own < other) | (other != other), a));
    case Op::fmax: return where(a == b, 0.5, indicator((own > other) | (other != other), a));
    case Op::sqrt: return 0.5 / y;
    case Op::rsqrt: return -0.5 * (y * y * y);
    case Op::cbrt: return 1 / (3 * (y * y));
    case Op::exp: return y;
    case Op::exp2: return y * std::numbers::ln2;
    case Op::expm1: return apply(Op::exp, {a});
    case Op::log: return 1 / a;
    case Op::log2: return std::numbers::log2e / a;
    case Op::log10: return std::numbers::log10e / a;
    case Op::log1p: return 1 / (1 + a);
    case Op::sin: return apply(Op::cos, {a});
    case Op::cos: return -apply(Op::sin, {a});
    case Op::tan: return 1 + y * y;
    case Op::asin: return 1 / apply(Op::sqrt, {(1 - a) * (1 + a)});
    case Op::acos: return -1 / apply(Op::sqrt, {(1 - a) * (1 + a)});
    case Op::atan: return 1 / (1 + a * a);
    case Op::tanh: return (1 - y) * (1 + y);
    case Op::erf: return 2 * std::numbers::inv_sqrtpi * apply(Op::exp, {-(a * a)});
    case Op::pow: return is_first ? power_slope(builder, a, b) : y * apply(Op::log, {where(a == 0, 1, a)});
    case Op::atan2: return (is_first ? b : -a) / apply(Op::hypot, {a, b}) / apply(Op::hypot, {a, b});
    case Op::hypot: return own / where(y == 0, 1, y);
    default: bug("there is no rule for the derivative of {}", ir::info(op).name);
  }
}

}  // namespace

Term chain_rule(Builder& builder, const ir::Node& node, std::span<const Expr> operands, const Term& value,
                std::size_t operand, const Term& seed) {
  const ir::Node& varied = builder.graph[operands[operand]];
  if (!is_float(varied.type)) builder.refuse_derivative("a number that is made from the bits of a float");
  const Op op = node.op;
  const Term a = builder.term(operands[0]);
  if (op == Op::select) return operand == 1 ? where(a, seed, 0) : where(a, 0, seed);
  if (op == Op::neg || (op == Op::sub && operand == 1)) return -seed;
  if (op == Op::cast || op == Op::add || op == Op::sub || (op == Op::rem && operand == 0) || operand == 2) return seed;

  const Term slope = partial(builder, op, operand == 0, a, builder.term(operands[operands.size() > 1 ? 1 : 0]), value);
  const ir::Node& factor = builder.graph[slope.expr()];
  const bool is_tap = varied.op == Op::load && varied.has_edges() && factor.op == Op::load && factor.axes == 0;
  return factor.op == Op::constant || is_tap ? seed * slope : zero_or_product(seed, slope);
}

// Testing `a` alone would be quicker, but would lose the derivative by `a` where that is 0.
Term zero_or_product(const Term& a, const Term& b) {
  const Term product = a * b;
  return where((product != product) & (a == 0), 0, product);
}

}  // namespace weft::autodiff
