#include "frontends/opencl_c/formulas.hpp"

#include <cmath>
#include <limits>
#include <map>
#include <numbers>

#include "frontends/opencl_c/arithmetic.hpp"

namespace weft::opencl_c {
namespace {

using ir::Op;
using Operands = std::span<const Term>;
using Formulas = std::map<std::string_view, Term (*)(Operands)>;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double pi = std::numbers::pi;

Term of(Op op, const Term& x) { return apply(op, {x}); }
Term copysign(const Term& magnitude, const Term& sign) { return apply(Op::copysign, {magnitude, sign}); }
Term as_unsigned(const Term& x) { return x.with_bits(integer_type(x.bits() / 8, false)); }
Term is_negative(const Term& x) { return x.with_bits(integer_type(x.bits() / 8, true)) < 0; }

// Above this, x * x + 1 rounds to x * x.
constexpr double large = 1e9;

Term half_exp(const Term& magnitude) {
  const Term root = of(Op::exp, magnitude * 0.5);
  return root * 0.5 * root;
}

// sin(pi x). The nearest integer is subtracted first, which is exact.
Term sinpi(const Term& x) {
  const Term whole = of(Op::rint, x);
  const Term value = of(Op::sin, (x - whole) * pi);
  return where(of(Op::rint, whole * 0.5) * 2 == whole, value, -value);
}

Term cospi(const Term& x) { return sinpi(0.5 - abs(x - of(Op::rint, x * 0.5) * 2)); }

// Scales in three steps, since 2^exponent itself may not be representable. Only the last step can round.
Term ldexp(const Term& x, const Term& exponent) {
  const double limit = x.bits() == 32 ? 300 : 2200;
  const Term all =
      apply(Op::maximum, {apply(Op::minimum, {exponent, limit}), -limit}).as(integer_type(x.bits() / 8, true));
  const auto power = [&](const Term& k) {
    return ((k + (x.bits() == 32 ? 127 : 1023)) << (x.bits() == 32 ? 23 : 52)).with_bits(x.type());
  };
  const Term third = all / 3;
  return x * power(third) * power(third) * power(all - third - third);
}

const Formulas& on_floats() {
  static const Formulas formulas{
      {"fabs", [](Operands a) { return abs(a[0]); }},
      {"fmod", [](Operands a) { return apply(Op::rem, {a[0], a[1]}); }},
      {"mad", [](Operands a) { return apply(Op::fma, {a[0], a[1], a[2]}); }},
      {"divide", [](Operands a) { return a[0] / a[1]; }},
      {"recip", [](Operands a) { return 1 / a[0]; }},
      {"round",
       [](Operands a) {
         return copysign(of(Op::trunc, abs(a[0])) + (abs(a[0] - of(Op::trunc, a[0])) >= 0.5).as(a[0].type()), a[0]);
       }},
      {"fdim", [](Operands a) { return where(a[0] <= a[1], 0, a[0] - a[1]); }},
      {"maxmag",
       [](Operands a) {
         return where(abs(a[0]) > abs(a[1]), a[0], where(abs(a[1]) > abs(a[0]), a[1], apply(Op::fmax, {a[0], a[1]})));
       }},
      {"minmag",
       [](Operands a) {
         return where(abs(a[0]) < abs(a[1]), a[0], where(abs(a[1]) < abs(a[0]), a[1], apply(Op::fmin, {a[0], a[1]})));
       }},
      {"exp10", [](Operands a) { return apply(Op::pow, {10, a[0]}); }},
      {"powr",
       [](Operands a) {
         return where(a[0] < 0, std::numeric_limits<double>::quiet_NaN(), apply(Op::pow, {a[0], a[1]}));
       }},
      {"pown", [](Operands a) { return apply(Op::pow, {a[0].as(DType::float64), a[1].as(DType::float64)}); }},
      {"ldexp", [](Operands a) { return ldexp(a[0], a[1]); }},
      {"sinh",
       [](Operands a) {
         const Term t = of(Op::expm1, abs(a[0]));
         return copysign(where(abs(a[0]) > 20, half_exp(abs(a[0])), (t + t / (t + 1)) * 0.5), a[0]);
       }},
      {"cosh",
       [](Operands a) {
         const Term t = of(Op::exp, abs(a[0]));
         return where(abs(a[0]) > 20, half_exp(abs(a[0])), (t + 1 / t) * 0.5);
       }},
      {"asinh",
       [](Operands a) {
         const Term x = abs(a[0]);
         return copysign(where(x > large, of(Op::log, x) + std::numbers::ln2,
                               of(Op::log1p, x + x * x / (1 + of(Op::sqrt, x * x + 1)))),
                         a[0]);
       }},
      {"acosh",
       [](Operands a) {
         const Term t = a[0] - 1;
         return where(t > large, of(Op::log, a[0]) + std::numbers::ln2,
                      of(Op::log1p, t + of(Op::sqrt, t) * of(Op::sqrt, t + 2)));
       }},
      {"atanh", [](Operands a) { return copysign(of(Op::log1p, 2 * abs(a[0]) / (1 - abs(a[0]))) * 0.5, a[0]); }},
      {"sinpi", [](Operands a) { return sinpi(a[0]); }},
      {"cospi", [](Operands a) { return cospi(a[0]); }},
      {"tanpi", [](Operands a) { return sinpi(a[0]) / cospi(a[0]); }},
      {"asinpi", [](Operands a) { return of(Op::asin, a[0]) / pi; }},
      {"acospi", [](Operands a) { return of(Op::acos, a[0]) / pi; }},
      {"atanpi", [](Operands a) { return of(Op::atan, a[0]) / pi; }},
      {"atan2pi", [](Operands a) { return apply(Op::atan2, {a[0], a[1]}) / pi; }},
      {"degrees", [](Operands a) { return a[0] * (180 / pi); }},
      {"radians", [](Operands a) { return a[0] * (pi / 180); }},
      {"mix", [](Operands a) { return a[0] + (a[1] - a[0]) * a[2]; }},
      {"step", [](Operands a) { return ~(a[1] < a[0]); }},
      {"smoothstep",
       [](Operands a) {
         const Term t = apply(Op::fmin, {apply(Op::fmax, {(a[2] - a[0]) / (a[1] - a[0]), 0}), 1});
         return t * t * (3 - 2 * t);
       }},
      {"sign", [](Operands a) { return where(a[0] == 0, a[0], where(a[0] == a[0], copysign(1, a[0]), 0)); }}};
  return formulas;
}

const Formulas& relations() {
  static const Formulas formulas{
      {"isequal", [](Operands a) { return a[0] == a[1]; }},
      {"isnotequal", [](Operands a) { return a[0] != a[1]; }},
      {"isgreater", [](Operands a) { return a[0] > a[1]; }},
      {"isgreaterequal", [](Operands a) { return a[0] >= a[1]; }},
      {"isless", [](Operands a) { return a[0] < a[1]; }},
      {"islessequal", [](Operands a) { return a[0] <= a[1]; }},
      {"islessgreater", [](Operands a) { return (a[0] < a[1]) | (a[0] > a[1]); }},
      {"isfinite", [](Operands a) { return abs(a[0]) < infinity; }},
      {"isinf", [](Operands a) { return abs(a[0]) == infinity; }},
      {"isnan", [](Operands a) { return a[0] != a[0]; }},
      {"isnormal",
       [](Operands a) { return (abs(a[0]) < infinity) & (abs(a[0]) >= (a[0].bits() == 32 ? 0x1p-126 : 0x1p-1022)); }},
      {"isordered", [](Operands a) { return (a[0] == a[0]) & (a[1] == a[1]); }},
      {"isunordered", [](Operands a) { return (a[0] != a[0]) | (a[1] != a[1]); }},
      {"signbit", [](Operands a) { return is_negative(a[0]); }}};
  return formulas;
}

Term popcount(const Term& x) {
  Term v = as_unsigned(x);
  v = v - (v >> 1 & v.exactly(0x5555555555555555));
  v = (v & v.exactly(0x3333333333333333)) + (v >> 2 & v.exactly(0x3333333333333333));
  return ((v + (v >> 4)) & v.exactly(0x0f0f0f0f0f0f0f0f)) * v.exactly(0x0101010101010101) >> (x.bits() - 8);
}

Term mul_hi(const Term& a, const Term& b) {
  const bool is_signed = is_signed_integer(a.type());
  if (a.bits() < 64) {
    const DType wide = integer_type(a.bits() / 4, is_signed);
    return (a.as(wide) * b.as(wide) >> a.bits()).as(a.type());
  }
  const Term x = as_unsigned(a);
  const Term y = as_unsigned(b);
  const Term half = x.exactly(0xffffffff);
  const Term middle = (x >> 32) * (y & half) + ((x & half) * (y & half) >> 32);
  const Term high = (x >> 32) * (y >> 32) + (middle >> 32) + (((x & half) * (y >> 32) + (middle & half)) >> 32);
  return (is_signed ? high - where(a < 0, y, 0) - where(b < 0, x, 0) : high).as(a.type());
}

const Formulas& on_integers() {
  static const Formulas formulas{{"abs", [](Operands a) { return abs(a[0]); }},
                                 {"abs_diff", [](Operands a) { return where(a[0] < a[1], a[1] - a[0], a[0] - a[1]); }},
                                 {"add_sat",
                                  [](Operands a) {
                                    const Term sum = a[0] + a[1];
                                    return where((a[1] < 0) == (sum < a[0]), sum,
                                                 where(a[1] < 0, sum.lowest(), sum.highest()));
                                  }},
                                 {"sub_sat",
                                  [](Operands a) {
                                    const Term difference = a[0] - a[1];
                                    return where((a[1] < 0) == (difference > a[0]), difference,
                                                 where(a[1] < 0, difference.highest(), difference.lowest()));
                                  }},
                                 {"hadd", [](Operands a) { return (a[0] & a[1]) + ((a[0] ^ a[1]) >> 1); }},
                                 {"rhadd", [](Operands a) { return (a[0] | a[1]) - ((a[0] ^ a[1]) >> 1); }},
                                 {"popcount", [](Operands a) { return popcount(a[0]); }},
                                 {"clz",
                                  [](Operands a) {
                                    Term v = as_unsigned(a[0]);
                                    for (int shift = 1; shift < v.bits(); shift *= 2) v = v | v >> shift;
                                    return popcount(~v);
                                  }},
                                 {"rotate",
                                  [](Operands a) {
                                    const Term count = as_unsigned(a[1]) & (a[0].bits() - 1);
                                    return as_unsigned(a[0]) << count | as_unsigned(a[0]) >> (a[0].bits() - count);
                                  }},
                                 {"mul_hi", [](Operands a) { return mul_hi(a[0], a[1]); }},
                                 {"mad_hi", [](Operands a) { return mul_hi(a[0], a[1]) + a[2]; }},
                                 {"upsample", [](Operands a) {
                                    const DType wide = integer_type(a[0].bits() / 4, false);
                                    return a[0].as(wide) << a[0].bits() | a[1].as(wide);
                                  }}};
  return formulas;
}

// Directed rounding: takes the nearest float, and moves it by one ULP if it lies on the wrong side.
Term rounded_to_float(const Term& x, DType to, std::string_view mode) {
  const Term nearest = x.as(to);
  const Term back = nearest.as(x.type());
  const Term is_over =
      is_float(x.type()) ? back > x
                         : (back > x) | (nearest >= std::ldexp(1.0, x.bits() - (is_signed_integer(x.type()) ? 1 : 0)));
  const Term is_under = back < x;
  const Term is_below = is_negative(nearest);
  const Term shrinks = where(is_below, is_under, is_over);
  const Term grows = where(is_below, is_over, is_under);
  const Term wants_less = mode == "rtz" ? is_below | ~is_below : mode == "rtp" ? is_below : ~is_below;
  const Term bits = as_unsigned(nearest);
  return (bits - (wants_less & shrinks).as(bits.type()) + (~wants_less & grows).as(bits.type())).with_bits(to);
}

}  // namespace

std::optional<Term> lane_formula(std::string_view name, Operands a) {
  if (name == "bitselect") {
    const Term mask = as_unsigned(a[2]);
    return ((as_unsigned(a[0]) & ~mask) | (as_unsigned(a[1]) & mask)).with_bits(a[0].type());
  }
  for (const Formulas* formulas : {is_float(a[0].type()) ? &on_floats() : &on_integers(), &relations()}) {
    if (const auto formula = formulas->find(name); formula != formulas->end()) return formula->second(a);
  }
  // The rest have the IR's own names.
  const std::optional<Op> op = ir::parse_op(name);
  if (!op || ir::info(*op).domain != ir::Domain::floating || !is_float(a[0].type()) ||
      std::ssize(a) != ir::info(*op).arity)
    return std::nullopt;
  return a.size() == 1 ? of(*op, a[0]) : a.size() == 2 ? apply(*op, {a[0], a[1]}) : apply(*op, {a[0], a[1], a[2]});
}

Term conversion_formula(const Term& x, DType to, std::string_view suffix) {
  const std::size_t at = suffix.find("rt");
  const std::string_view mode = at != std::string_view::npos ? suffix.substr(at) : is_float(to) ? "rte" : "rtz";
  if (is_float(to)) return mode == "rte" ? x.as(to) : rounded_to_float(x, to, mode);
  if (is_float(x.type()))
    return (mode == "rtz" ? x : of(mode == "rte" ? Op::rint : mode == "rtp" ? Op::ceil : Op::floor, x)).as(to);
  Term limited = x;
  const Term model = x.as(to);
  if (suffix.find("sat") == std::string_view::npos) return model;
  if (ir::fits(ir::lowest(to), to, x.type())) limited = apply(Op::maximum, {limited, model.lowest().as(x.type())});
  if (ir::fits(ir::highest(to), to, x.type())) limited = apply(Op::minimum, {limited, model.highest().as(x.type())});
  return limited.as(to);
}

}  // namespace weft::opencl_c
