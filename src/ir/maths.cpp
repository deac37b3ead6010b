// The float32 polynomials are fits at Chebyshev points of the reduced ranges. That for float64 is Taylor's.
#include "ir/maths.hpp"

#include <array>
#include <limits>
#include <numbers>

#include "ir/guard.hpp"

namespace weft::ir {
namespace {

template <class Real>
struct Format;

template <>
struct Format<float> {
  using Integer = std::int32_t;
  // ln 2 in two parts. The first is short, so that its product with an exponent is exact.
  static constexpr float ln2_high = 0x1.62ep-1F;  // NOLINT(modernize-use-std-numbers)
  static constexpr auto ln2_low = static_cast<float>(std::numbers::ln2 - ln2_high);
  // Beyond these arguments, `exp` is 0 or infinite.
  static constexpr float exp_least = -104;
  static constexpr float exp_most = 89;
  static constexpr std::array exp_series{1.3926204e-03F, 8.363195e-03F, 4.1666556e-02F, 1.6666576e-01F, 0.5F};
};

template <>
struct Format<double> {
  using Integer = std::int64_t;
  static constexpr double ln2_high = 0x1.62e42feep-1;  // NOLINT(modernize-use-std-numbers)
  static constexpr double ln2_low = 0x1.a39ef35793c76p-33;
  static constexpr double exp_least = -746;
  static constexpr double exp_most = 710;
  static constexpr std::array exp_series{1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800,
                                         1.0 / 362880,     1.0 / 40320,     1.0 / 5040,     1.0 / 720,
                                         1.0 / 120,        1.0 / 24,        1.0 / 6,        1.0 / 2};
};

// pi / 2 in three parts.
constexpr std::array quarter_turn{0x1.921fb6p0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F};

// The code that float32 and float64 share.
template <class Real>
class Expander : protected Format<Real> {
 public:
  explicit Expander(Graph& graph) : graph_(graph) {}

  // x = n ln 2 + r, and exp(x) = 2^n (1 + r + r^2 P(r)).
  Expr exp(Expr x) {
    x = graph_.select(less(x, real(Own::exp_least)), real(Own::exp_least), x);
    x = graph_.select(less(real(Own::exp_most), x), real(Own::exp_most), x);
    const Expr rounded = fma(x, real(std::numbers::log2e_v<Real>), real(rounder));
    const Expr n = graph_.sub(rounded, real(rounder));
    const Expr r = fma(n, real(-Own::ln2_low), fma(n, real(-Own::ln2_high), x));
    const Expr near_one = graph_.add(fma(graph_.mul(r, r), polynomial(Own::exp_series, r), r), real(1));

    // 2^n is applied as two factors, since 2^n itself may not be a normal number.
    const Expr exponent = graph_.sub(bits_of(rounded), bits_of(real(rounder)));
    const Expr half = graph_.apply(Op::shr, {exponent, integer(1)});
    return graph_.mul(graph_.mul(near_one, power_of_two(half)), power_of_two(graph_.sub(exponent, half)));
  }

 protected:
  using Own = Format<Real>;
  using Integer = typename Own::Integer;
  using Limits = std::numeric_limits<Real>;

  static constexpr int fraction_bits = Limits::digits - 1;
  static constexpr int exponent_bias = Limits::max_exponent - 1;
  static constexpr Real rounder =
      Real{1.5} / Limits::epsilon();  // Adding it leaves the nearest integer in the low bits.

  Expr real(Real value) { return graph_.constant(dtype_of<Real>(), to_bits(value)); }
  Expr integer(Integer value) { return graph_.constant(dtype_of<Integer>(), to_bits(value)); }
  Expr less(Expr a, Expr b) { return graph_.apply(Op::lt, {a, b}); }
  Expr fma(Expr a, Expr b, Expr c) { return graph_.apply(Op::fma, {a, b, c}); }
  Expr bits_of(Expr value) { return graph_.make(Op::bitcast, dtype_of<Integer>(), 0, {value}); }
  Expr from_bits(Expr bits) { return graph_.make(Op::bitcast, dtype_of<Real>(), 0, {bits}); }

  Expr power_of_two(Expr exponent) {
    return from_bits(graph_.apply(Op::shl, {graph_.add(exponent, integer(exponent_bias)), integer(fraction_bits)}));
  }

  // The highest power's coefficient comes first.
  Expr polynomial(std::span<const Real> coefficients, Expr x) {
    Expr value = real(coefficients.front());
    for (const Real coefficient : coefficients.subspan(1)) value = fma(value, x, real(coefficient));
    return value;
  }

  Graph& graph_;
};

class Float32Expander : public Expander<float> {
 public:
  using Expander::Expander;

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

  // |x| = n pi/2 + r. The cosine is the sine a quarter turn on.
  Expr sine(Expr x, bool is_cosine) {
    constexpr std::array odd{-1.9502894e-04F, 8.33207e-03F, -1.6666654e-01F};
    constexpr std::array even{2.4421164e-05F, -1.3887214e-03F, 4.166664e-02F, -0.5F, 1.0F};
    const auto [turns, r] = reduce(graph_.apply(Op::abs, {x}));
    const Expr n = graph_.add(turns, integer(is_cosine ? 1 : 0));
    const Expr r2 = graph_.mul(r, r);
    const Expr is_odd = graph_.apply(Op::ne, {both(n, integer(1)), integer(0)});
    const Expr value = graph_.select(is_odd, polynomial(even, r2), fma(graph_.mul(r2, r), polynomial(odd, r2), r));
    Expr sign = graph_.apply(Op::shl, {n, integer(30)});
    if (!is_cosine) sign = graph_.apply(Op::bit_xor, {sign, bits_of(x)});
    return from_bits(graph_.apply(Op::bit_xor, {bits_of(value), both(sign, bits_of(real(-0.0F)))}));
  }

 private:
  struct Angle {
    Expr quarter_turns;  // An int32, right modulo 4.
    Expr rest;
  };

  // Cody and Waite's reduction. Arguments too large for it branch to `reduce_exactly`.
  Angle reduce(Expr x) {
    const Expr rounded = fma(x, real(2 * std::numbers::inv_pi_v<float>), real(rounder));
    const Expr n = graph_.sub(rounded, real(rounder));
    Expr rest = x;
    for (const float part : quarter_turn) rest = fma(n, real(-part), rest);

    const Expr is_large = both(less(real(0x1p16F), x), less(x, real(Limits::infinity())));
    const Expr branch = graph_.counter(graph_.integer(1));
    const Angle exact = reduce_exactly(graph_.carried(branch, 2, DType::float32));
    const std::vector<Expr> results =
        guarded_loop(graph_, branch, std::array{is_large, bits_of(rounded), graph_.select(is_large, x, rest)},
                     {graph_.constant(DType::boolean, 0), exact.quarter_turns, exact.rest});
    return {results[1], results[2]};
  }

  // Payne-Hanek reduction: significand times 96 bits of 2/pi gives x * 2/pi modulo 4, with 62 bits of fraction.
  Angle reduce_exactly(Expr x) {
    constexpr std::array<Bits, 5> two_over_pi{0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
                                              0xfe5163abdebbc561};
    const auto wide = [&](Bits value) { return graph_.constant(DType::uint64, value); };
    const auto left = [&](Expr value, Expr count) { return graph_.apply(Op::shl, {value, count}); };
    const auto right = [&](Expr value, Expr count) { return graph_.apply(Op::shr, {value, count}); };
    const Expr bits = graph_.cast(bits_of(x), DType::uint64);
    const Expr significand = graph_.add(both(bits, wide((1 << fraction_bits) - 1)), wide(1 << fraction_bits));
    const Expr offset = graph_.sub(right(bits, wide(fraction_bits)), wide(exponent_bias + fraction_bits - 62));
    const auto word = [&](std::size_t k) {
      return graph_.select(
          less(offset, wide(64)), wide(two_over_pi.at(k)),
          graph_.select(less(offset, wide(128)), wide(two_over_pi.at(k + 1)), wide(two_over_pi.at(k + 2))));
    };
    const auto window = [&](std::size_t k) {
      const Expr count = both(offset, wide(63));
      return graph_.apply(Op::bit_or, {left(word(k), count), right(word(k + 1), graph_.sub(wide(64), count))});
    };
    const Expr fixed = graph_.add(graph_.mul(significand, window(0)),
                                  right(graph_.mul(significand, right(window(1), wide(32))), wide(32)));

    const Expr fraction = graph_.cast(left(fixed, wide(2)), DType::int64);
    const Expr high = graph_.cast(fraction, DType::float32);
    const Expr low = graph_.cast(graph_.sub(fraction, graph_.cast(high, DType::int64)), DType::float32);
    const Expr unit = real(quarter_turn[0] * 0x1p-64F);
    return {graph_.cast(right(graph_.add(fixed, wide(Bits{1} << 61)), wide(62)), DType::int32),
            fma(high, unit, fma(low, unit, graph_.mul(high, real(quarter_turn[1] * 0x1p-64F))))};
  }

  Expr both(Expr a, Expr b) { return graph_.apply(Op::bit_and, {a, b}); }
};

}  // namespace

std::optional<Expr> expand(Graph& graph, Op op, Expr x) {
  if (graph[x].type != DType::float32) return std::nullopt;
  switch (op) {
    case Op::exp: return Float32Expander(graph).exp(x);
    case Op::log: return Float32Expander(graph).log(x);
    case Op::sin:
    case Op::cos: return Float32Expander(graph).sine(x, op == Op::cos);
    default: return std::nullopt;
  }
}

Expr expand_float64_exp(Graph& graph, Expr x) { return Expander<double>(graph).exp(x); }

}  // namespace weft::ir
