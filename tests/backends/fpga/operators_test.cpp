// Each module of the library against the host's own arithmetic, which is the reference device's.
#include <bit>

#include "backends/fpga/simulation.hpp"

namespace weft::testing {
namespace {

using enum DType;

constexpr std::int64_t million = 1'000'000;
constexpr std::array integer_types{int8, int16, int32, int64, uint8, uint16, uint32, uint64};

template <class Real>
class Operands {
 public:
  /// Each three of the special values, and then a million seeded ones.
  Operands() {
    const std::vector<Real> special = special_values();
    for (const Real a : special) {
      for (const Real b : special) {
        for (const Real c : special) add(a, b, c);
      }
    }
    for (std::int64_t k = 0; k < million; ++k) add_random();
  }

  std::vector<Argument> arguments() { return {{"a", a_}, {"b", b_}, {"c", c_}}; }

 private:
  using Limits = std::numeric_limits<Real>;
  using Word = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;

  static std::vector<Real> special_values() {
    std::vector<Real> values{0,
                             0.5,
                             1,
                             1.5,
                             2.5,
                             127.5,
                             256,
                             0x1p31,
                             0x1p63,
                             0x1p64,
                             1 / Limits::epsilon(),
                             1 + Limits::epsilon(),
                             1 - Limits::epsilon() / 2,
                             Limits::denorm_min(),
                             Limits::min() - Limits::denorm_min(),
                             Limits::min(),
                             Limits::max(),
                             Limits::infinity(),
                             Limits::quiet_NaN(),
                             Limits::signaling_NaN()};
    for (const Real value : std::vector(values)) values.push_back(-value);
    return values;
  }

  int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

  // Long runs of equal bits make ties and long carries.
  Real near(int power) {
    auto fraction = static_cast<Word>(random_());
    if (between(0, 1) == 0) fraction = (fraction | 1) << between(0, Limits::digits);
    if (between(0, 3) == 0) fraction = ~fraction;
    const Word mask = (Word{1} << (Limits::digits - 1)) - 1;
    return std::ldexp(std::bit_cast<Real>(std::bit_cast<Word>(Real{1}) | (fraction & mask)), power) *
           (between(0, 1) == 0 ? 1 : -1);
  }

  Real nudged(Real x) { return std::bit_cast<Real>(static_cast<Word>(std::bit_cast<Word>(x) + between(-2, 2))); }

  void add_random() {
    constexpr int least = Limits::min_exponent - Limits::digits;
    const int any = between(least, Limits::max_exponent - 1);
    const int apart = between(-2 * Limits::digits - 8, Limits::digits + 8);
    const int at_an_end =
        between(0, 1) == 0 ? between(least - 3, Limits::min_exponent + 3) : Limits::max_exponent - between(0, 3);
    Real a = near(any);
    Real b = near(any + apart);
    switch (between(0, 7)) {
      case 0: b = nudged(-a); break;
      case 1: b = near(at_an_end - any); break;  // The product is about to overflow or vanish.
      case 2: b = near(any - at_an_end); break;  // The quotient is.
      case 3: b = near(between(least, Limits::max_exponent)); break;
      case 4: a = near(between(-3, 66)), b = near(between(-30, 30)); break;
      case 5: a = near(between(least, Limits::min_exponent)), b = near(between(-3, 2 * Limits::digits)); break;
      case 6: a = near(between(-160, 130)), b = near(between(-30, 30)); break;  // Around the ends of float32.
      default: break;
    }
    const Real product = a * b;
    const int power = std::isfinite(product) && product != 0 ? std::ilogb(product) : at_an_end;
    add(a, b, between(0, 3) == 0 ? nudged(-product) : near(between(0, 7) == 0 ? any : power + apart));
  }

  void add(Real a, Real b, Real c) {
    a_.push_back(a);
    b_.push_back(b);
    c_.push_back(c);
  }

  std::mt19937_64 random_{1};
  std::vector<Real> a_, b_, c_;
};

template <class Real>
class FloatModules : public ::testing::Test {
 protected:
  void expect_agreement(const std::vector<Array>& results, const std::vector<std::string>& modules) {
    const Pair pair(program_of({inputs.begin(), inputs.end()}, results), simulation_);
    for (const std::string& module : modules)
      EXPECT_THAT(pair.simulated().explain("verilog"), ::testing::HasSubstr("  weft_float_" + module + " #("));
    pair.expect_agreement(operands_.arguments());
    EXPECT_GT(simulation_.longest_launch().elements, million);
  }

  static Array operand(const char* name) { return input(name, dtype_of<Real>(), {"n"}); }

  std::array<Array, 3> inputs{operand("a"), operand("b"), operand("c")};

 private:
  Simulation simulation_;
  Operands<Real> operands_;
};

using Reals = ::testing::Types<float, double>;
TYPED_TEST_SUITE(FloatModules, Reals);

TYPED_TEST(FloatModules, RoundArithmeticAsTheHostDoes) {
  const auto& [a, b, c] = this->inputs;
  // A product that is also used alone is not fused, so the lone one has other operands.
  this->expect_agreement({a + b, a - b, -a * b, a * b + c, a / b, sqrt(a)},
                         {"add", "multiply", "fma", "divide", "sqrt"});
}

TYPED_TEST(FloatModules, CompareAndConvertAsTheHostDoes) {
  const auto& [a, b, c] = this->inputs;
  std::vector<Array> results{a < b,          a <= b,           a == b,
                             a != b,         minimum(a, b),    fmax(a, b),
                             copysign(a, c), abs(a),           -a,
                             floor(a),       ceil(a),          trunc(a),
                             round(a),       cast(a, boolean), cast(a, a.dtype() == float32 ? float64 : float32)};
  for (const DType type : integer_types) results.push_back(cast(a, type));
  this->expect_agreement(results, {"compare", "round", "to_integer", "to_float"});
}

// Of every length, with the extremes among them.
std::vector<std::int64_t> whole_numbers(std::int64_t count, unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<std::int64_t> numbers;
  while (std::ssize(numbers) < count) {
    const std::uint64_t bits = random() % 4 == 0   ? std::uint64_t{1} << 63
                               : random() % 2 == 0 ? random()
                                                   : random() << random() % 64;
    const std::uint64_t size = (bits >> random() % 64) + random() % 3 - 1;
    numbers.push_back(static_cast<std::int64_t>(random() % 2 == 0 ? size : -size));
  }
  return numbers;
}

TEST(IntegerModules, ConvertToFloatsAsTheHostDoes) {
  const Array x = input("x", int64, {"n"});
  std::vector<Array> results;
  for (const DType from : integer_types) {
    for (const DType to : {float32, float64}) results.push_back(cast(cast(x, from), to));
  }
  std::vector<std::int64_t> numbers = whole_numbers(million, 1);
  const Simulation simulation;
  Pair(program_of({x}, results), simulation).expect_agreement({{"x", numbers}});
  EXPECT_EQ(simulation.longest_launch().elements, million);
}

TEST(IntegerModules, WrapShiftAndDivideAsTheHostDoes) {
  const Array x = input("x", int64, {"n"});
  const Array y = input("y", int64, {"n"});
  std::vector<Array> results;
  for (const DType type : {int8, uint16, int32, int64, uint64}) {
    const Array a = cast(x, type);
    const Array b = cast(y, type);
    results.insert(results.end(), {a + b,
                                   a - b,
                                   a * b,
                                   -a,
                                   abs(a),
                                   ~a ^ (a & b),
                                   a < b,
                                   a <= b,
                                   maximum(a, b),
                                   trunc_divide(a, b),
                                   floor_divide(a, b),
                                   a % b,
                                   fmod(a, b),
                                   floor_divide(a, 8),
                                   a % 8,
                                   trunc_divide(a, 4),
                                   a << b,
                                   a >> b,
                                   a >> 3,
                                   a << 100,
                                   a >> 100,
                                   a < 0,
                                   cast(a, int16)});
  }
  std::vector<std::int64_t> left = whole_numbers(50'000, 2);
  std::vector<std::int64_t> right = whole_numbers(50'000, 3);
  Pair(program_of({x, y}, results), Simulation()).expect_agreement({{"x", left}, {"y", right}});
}

TEST(Expansions, GiveTheBitsOfEveryOtherDevice) {
  const Array x = input("x", float32, {"n"});
  std::mt19937 random(1);
  const Simulation simulation;
  Pair(program_of({x}, {exp(x * 7), log(x), sin(x * x * x * x * x), random_uniform(x.shape(), 7)}), simulation)
      .expect_agreement({{"x", random_buffer(float32, {3000}, random, 0.05)}});
  EXPECT_EQ(simulation.longest_launch().passes, 3000);
}

}  // namespace
}  // namespace weft::testing
