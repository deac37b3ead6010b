// The polynomials are Chebyshev fits on the reduced ranges, rounded to float32.
#include "ir/maths.hpp"

#include <array>
#include <limits>
#include <numbers>

namespace weft::ir {
namespace {

using Limits = std::numeric_limits<float>;

constexpr int fraction_bits = Limits::digits - 1;
constexpr int exponent_bias = Limits::max_exponent - 1;

// ln 2 in two parts. The first is short, so that its product with an exponent is exact.
constexpr float ln2_high = 0x1.62ep-1F;  // NOLINT(modernize-use-std-numbers)
constexpr auto ln2_low = static_cast<float>(std::numbers::ln2 - ln2_high);

class Expander {
 public:
  explicit Expander(Graph& graph) : graph_(graph) {}

  // x = n ln 2 + r, and exp(x) = 2^n (1 + r + r^2 P(r)).
  Expr exp(Expr x) {
    constexpr std::array p{1.3926204e-03F, 8.363195e-03F, 4.1666556e-02F, 1.6666576e-01F, 0.5F};
    constexpr float rounder = 0x1.8p23F;  // Adding it leaves the nearest integer in the low bits.
    x = graph_.select(less(x, real(-104)), real(-104), x);
    x = graph_.select(less(real(89), x), real(89), x);
    const Expr rounded = fma(x, real(std::numbers::log2e_v<float>), real(rounder));
    const Expr n = graph_.sub(rounded, real(rounder));
    const Expr r = fma(n, real(-ln2_low), fma(n, real(-ln2_high), x));
    const Expr near_one = graph_.add(fma(graph_.mul(r, r), polynomial(p, r), r), real(1));

    // In two halves, since 2^n itself may not be a normal number.
    const Expr exponent = graph_.sub(bits_of(rounded), bits_of(real(rounder)));
    const Expr half = graph_.apply(Op::shr, {exponent, integer(1)});
    return graph_.mul(graph_.mul(near_one, power_of_two(half)), power_of_two(graph_.sub(exponent, half)));
  }

  // x = 2^n (1 + f), with 1 + f between 1/sqrt(2) and sqrt(2), and log(1 + f) = f + f^2 P(f).
  Expr log(Expr x) {
    constexpr std::array p{6.971612e-02F,   -1.1479734e-01F, 1.168542e-01F,   -1.2425687e-01F, 1.4249058e-01F,
                           -1.6667803e-01F, 2.0000716e-01F,  -2.4999997e-01F, 3.333333e-01F,   -0.5F};
    const Expr is_subnormal = less(x, real(Limits::min()));
    const Expr bits = bits_of(graph_.select(is_subnormal, graph_.mul(x, real(1 << fraction_bits)), x));
    const Expr exponent = graph_.apply(
        Op::shr, {graph_.sub(bits, bits_of(real(std::numbers::sqrt2_v<float> / 2))), integer(fraction_bits)});
    const Expr f =
        graph_.sub(from_bits(graph_.sub(bits, graph_.apply(Op::shl, {exponent, integer(fraction_bits)}))), real(1));
    const Expr scaled_n = graph_.cast(exponent, DType::float32);
    const Expr n = graph_.select(is_subnormal, graph_.sub(scaled_n, real(fraction_bits)), scaled_n);
    const Expr small = fma(graph_.mul(f, f), polynomial(p, f), graph_.mul(n, real(ln2_low)));
    const Expr finite = fma(n, real(ln2_high), graph_.add(small, f));

    const Expr if_not_positive =
        graph_.select(graph_.apply(Op::eq, {x, real(0)}), real(-Limits::infinity()), real(Limits::quiet_NaN()));
    return graph_.select(less(real(0), x), graph_.select(less(x, real(Limits::infinity())), finite, x),
                         if_not_positive);
  }

 private:
  Expr real(float value) { return graph_.constant(DType::float32, to_bits(value)); }
  Expr integer(int value) { return graph_.constant(DType::int32, to_bits(value)); }
  Expr less(Expr a, Expr b) { return graph_.apply(Op::lt, {a, b}); }
  Expr fma(Expr a, Expr b, Expr c) { return graph_.apply(Op::fma, {a, b, c}); }
  Expr bits_of(Expr value) { return graph_.make(Op::bitcast, DType::int32, 0, {value}); }
  Expr from_bits(Expr bits) { return graph_.make(Op::bitcast, DType::float32, 0, {bits}); }

  Expr power_of_two(Expr exponent) {
    return from_bits(graph_.apply(Op::shl, {graph_.add(exponent, integer(exponent_bias)), integer(fraction_bits)}));
  }

  // The highest power's coefficient comes first.
  Expr polynomial(std::span<const float> coefficients, Expr x) {
    Expr value = real(coefficients.front());
    for (const float coefficient : coefficients.subspan(1)) value = fma(value, x, real(coefficient));
    return value;
  }

  Graph& graph_;
};

}  // namespace

std::optional<Expr> expand(Graph& graph, Op op, Expr x) {
  if (graph[x].type != DType::float32 || (op != Op::exp && op != Op::log)) return std::nullopt;
  return op == Op::exp ? Expander(graph).exp(x) : Expander(graph).log(x);
}

}  // namespace weft::ir
