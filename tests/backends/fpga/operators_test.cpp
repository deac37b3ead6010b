// Each module of the library against the host's own arithmetic, which is the reference device's.
#include <fmt/core.h>

#include <bit>

#include "backends/fpga/codegen/library.hpp"
#include "backends/fpga/codegen/operators.hpp"
#include "backends/fpga/sim/model.hpp"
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

  std::vector<std::array<ir::Bits, 3>> all() const {
    std::vector<std::array<ir::Bits, 3>> triples;
    for (std::size_t k = 0; k < a_.size(); ++k)
      triples.push_back({ir::to_bits(a_[k]), ir::to_bits(b_[k]), ir::to_bits(c_[k])});
    return triples;
  }

  /// One in 199, which is prime to the number of special values.
  std::vector<Argument> some() const {
    const auto thinned = [](const std::vector<Real>& values) {
      return eval(slice(array(Buffer::copy_of(values, {std::ssize(values)})), 0, {}, {}, 199));
    };
    return {{"a", thinned(a_)}, {"b", thinned(b_)}, {"c", thinned(c_)}};
  }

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

// The operations' modules side by side, with new operands in every cycle. Each result must come after just the latency
// that the compiler counts on.
void expect_exact_modules(const std::vector<fpga::Operation>& operations,
                          const std::vector<std::array<ir::Bits, 3>>& operands) {
  std::vector<fpga::Port> ports{
      {"aclk", 1, true}, {"aresetn", 1, true}, {"a", 64, true}, {"b", 64, true}, {"c", 64, true}};
  std::string header = "module bench(input aclk, input aresetn, input [63:0] a, input [63:0] b, input [63:0] c";
  std::string body;
  std::vector<std::size_t> latencies;
  for (const fpga::Operation& operation : operations) {
    const fpga::Hardware hardware = fpga::hardware_for(operation);
    std::vector<std::string> inputs;
    for (int k = 0; k < ir::info(operation.op).arity; ++k)
      inputs.push_back(fmt::format("{}[{}:0]", "abc"[k], fpga::width_of(operation.from) - 1));
    const std::string name = fmt::format("y{}", latencies.size());
    ports.push_back({name, 64, false});
    header += ", output [63:0] " + name;
    body += fpga::instantiate(hardware, operation.to, name + "_own", inputs, "aclk") +
            fmt::format("  assign {0} = {0}_own;\n", name);
    latencies.push_back(hardware.latency);
  }
  std::vector<SourceFile> files{{"bench.v", header + ");\n" + body + "endmodule\n"}};
  std::ranges::copy(fpga::library_for(files), std::back_inserter(files));
  const fpga::Simulator simulator = fpga::Verilator({}).build(files, ports);
  fpga::Model model(simulator);
  std::vector<ir::Bits*> pins;
  for (const fpga::Port& port : std::span(ports).subspan(2)) pins.push_back(&model.pin<ir::Bits>(port.name));

  const auto normal = [](DType type, ir::Bits bits) {
    return ir::read_element(type, reinterpret_cast<const std::byte*>(&bits), 0);
  };
  for (std::size_t cycle = 1; cycle < operands.size() + std::ranges::max(latencies); ++cycle) {
    for (std::size_t k = 0; k < 3; ++k) *pins[k] = operands[(cycle - 1) % operands.size()][k];
    model.tick();
    for (std::size_t k = 0; k < operations.size(); ++k) {
      if (cycle < latencies[k]) continue;
      const auto [op, from, to] = operations[k];
      const auto [a, b, c] = operands[(cycle - latencies[k]) % operands.size()];
      const ir::Bits wanted = ir::evaluate(op, from, to, {normal(from, a), normal(from, b), normal(from, c)});
      const ir::Bits got = normal(to, *pins[3 + k]);
      if (got == wanted ||
          (ir::evaluate(ir::Op::ne, to, got, got) != 0 && ir::evaluate(ir::Op::ne, to, wanted, wanted) != 0))
        continue;
      FAIL() << fmt::format("{} to {} of {:#x}, {:#x}, {:#x} is {:#x}, not {:#x}", ir::info(op).name, name_of(to), a, b,
                            c, got, wanted);
    }
  }
}

template <class Real>
class FloatModules : public ::testing::Test {};

using Reals = ::testing::Types<float, double>;
TYPED_TEST_SUITE(FloatModules, Reals);

TYPED_TEST(FloatModules, GiveTheBitsOfTheHost) {
  using ir::Op;
  constexpr DType type = dtype_of<TypeParam>();
  std::vector<fpga::Operation> operations{{Op::cast, type, type == float32 ? float64 : float32}};
  for (const Op op : {Op::add, Op::sub, Op::mul, Op::fma, Op::div, Op::sqrt, Op::floor, Op::ceil, Op::trunc, Op::rint})
    operations.push_back({op, type, type});
  for (const Op op : {Op::lt, Op::le, Op::eq, Op::ne}) operations.push_back({op, type, boolean});
  for (const DType to : integer_types) operations.push_back({Op::cast, type, to});
  expect_exact_modules(operations, Operands<TypeParam>().all());
}

TYPED_TEST(FloatModules, MakeUpTheOtherOperations) {
  const auto operand = [](const char* name) { return input(name, dtype_of<TypeParam>(), {"n"}); };
  const Array a = operand("a");
  const Array b = operand("b");
  const Array c = operand("c");
  Pair(program_of({a, b, c}, {minimum(a, b), fmax(a, b), copysign(a, c), abs(a), -a, cast(a, boolean)}), Simulation())
      .expect_agreement(Operands<TypeParam>().some());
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
  std::vector<fpga::Operation> operations;
  for (const DType from : integer_types) {
    for (const DType to : {float32, float64}) operations.push_back({ir::Op::cast, from, to});
  }
  std::vector<std::array<ir::Bits, 3>> operands;
  for (const std::int64_t number : whole_numbers(million, 1)) operands.push_back({ir::to_bits(number)});
  expect_exact_modules(operations, operands);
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
  std::vector<std::int64_t> left = whole_numbers(2000, 2);
  std::vector<std::int64_t> right = whole_numbers(2000, 3);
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
