// The operations that are defined by a bound, against long double.
#include <bit>
#include <cmath>
#include <random>
#include <set>

#include "support/buffers.hpp"
#include "support/devices.hpp"

namespace weft::testing {
namespace {

WEFT_DEVICE_SUITE(Maths, all_devices);

// Special values, ordinary ones, and random bit patterns, which cover every exponent.
template <class T>
std::vector<T> operands(unsigned seed) {
  using Limits = std::numeric_limits<T>;
  using Pattern = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  std::vector<T> values;
  for (const T special : {T{0}, T{1}, T{0.5}, T{2}, T{89}, T{710}, Limits::denorm_min(), Limits::min(), Limits::max(),
                          Limits::infinity(), Limits::quiet_NaN()}) {
    values.insert(values.end(), {special, -special});
  }
  std::mt19937_64 random(seed);
  std::ranges::shuffle(values, random);
  for (int k = 0; k < 4000; ++k) {
    values.push_back(std::uniform_real_distribution<T>(-1, 1)(random) * T(1 + k % 100));
    const auto pattern = std::bit_cast<T>(static_cast<Pattern>(random()));
    values.push_back(std::isnan(pattern) ? 1 : pattern);
  }
  return values;
}

template <class T>
long double error_in_ulp(T got, long double exact) {
  const auto rounded = static_cast<T>(exact);
  if (got == rounded || (std::isnan(got) && std::isnan(rounded))) return 0;
  if (!std::isfinite(got) || !std::isfinite(rounded)) return HUGE_VALL;
  const int exponent = std::max(std::ilogb(rounded), std::numeric_limits<T>::min_exponent - 1);
  return std::abs(got - exact) / std::ldexp(1.0L, exponent - std::numeric_limits<T>::digits + 1);
}

struct Function {
  std::string name;
  Array (*compute)(const Array&, const Array&);
  long double (*exact)(long double, long double);
  double bound = 2;
};

#define UNARY(name) \
  #name, [](const Array& x, const Array&) { return name(x); }, [](long double x, long double) { return std::name(x); }
#define BINARY(name)                                                \
  #name, [](const Array& x, const Array& y) { return name(x, y); }, \
      [](long double x, long double y) { return std::name(x, y); }

template <class T>
bool has_fpga_hardware(const std::string& name) {
  return name.ends_with("sqrt") || name == "exp" ||
         (sizeof(T) == 4 && std::set<std::string>{"log", "sin", "cos"}.contains(name));
}

template <class T>
void expect_within_bounds(const Device& device) {
  const std::vector<Function> functions{{UNARY(exp), 1.1},
                                        {UNARY(exp2)},
                                        {UNARY(expm1)},
                                        {UNARY(log), 1.1},
                                        {UNARY(log2)},
                                        {UNARY(log10)},
                                        {UNARY(log1p)},
                                        {UNARY(sin)},
                                        {UNARY(cos)},
                                        {UNARY(tan), device.name() == "opencl" ? 5.0 : 2.0},
                                        {UNARY(asin)},
                                        {UNARY(acos)},
                                        {UNARY(atan)},
                                        {UNARY(tanh)},
                                        {UNARY(cbrt), 3},
                                        {UNARY(erf)},
                                        {UNARY(sinh), 5},
                                        {UNARY(cosh), 5},
                                        {UNARY(sqrt), 0.5},
                                        {BINARY(pow)},
                                        {BINARY(atan2)},
                                        {BINARY(hypot)},
                                        {BINARY(fmod), 0},
                                        {"rsqrt", [](const Array& x, const Array&) { return rsqrt(x); },
                                         [](long double x, long double) { return 1 / std::sqrt(x); }, 4}};
  const std::vector<T> x = operands<T>(1);
  const std::vector<T> y = operands<T>(2);
  for (const Function& function : functions) {
    if (device.name() == "fpga-sim" && !has_fpga_hardware<T>(function.name)) continue;
    const std::vector<T> got = eval(function.compute(array(x), array(y)), device).template to_vector<T>();
    for (std::size_t k = 0; k < x.size(); ++k) {
      const long double error = error_in_ulp(got[k], function.exact(x[k], y[k]));
      EXPECT_LE(error, function.bound) << function.name << " of " << x[k] << " and " << y[k] << " is " << got[k];
      if (error > function.bound) break;
    }
  }
}

TEST_P(Maths, Float32FunctionsKeepTheirBounds) { expect_within_bounds<float>(device()); }
TEST_P(Maths, Float64FunctionsKeepTheirBounds) { expect_within_bounds<double>(device()); }

TEST_P(Maths, AScalarGetsTheSameBitsAsALane) {
  const Array x = array({0.3F, 1.7F, 20.1F});
  const Array f = rsqrt(x) + exp(x);
  EXPECT_EQ(values<float>(rsqrt(x[1]) + exp(x[1]))[0], values<float>(f)[1]);
}

// The CPU runs such a loop without care for special values first, and again where that gave NaN.
TEST_P(Maths, SumsOfRsqrtMeetTheirSpecialValues) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const auto total = [&](float odd_one, bool guarded) {
    const Array rows = where(iota(600) == 300, odd_one, cast(4, DType::float32));
    return values<float>(fold(rows, zeros({40}, DType::float32), [&](const Array& sum, const Array& row) {
      const Array x = where(iota(40) == 21, row, 4);
      return guarded ? where(x > 0, sum + 2 * rsqrt(x), sum) : sum + 2 * rsqrt(x);
    }));
  };
  EXPECT_NEAR(total(0, true)[20], 600, 1e-3);
  EXPECT_NEAR(total(0, true)[21], 599, 1e-3);
  EXPECT_NEAR(total(-1, true)[21], 599, 1e-3);
  EXPECT_NEAR(total(infinity, false)[21], 599, 1e-3);
  EXPECT_EQ(total(0, false)[21], infinity);
  EXPECT_TRUE(std::isnan(total(-1, false)[21]));
}

TEST_P(Maths, SumsOfAnInverseCubeLeaveOutTheirOwnTermAndKeepTheSignOfAnOverflow) {
  constexpr int count = 700;
  const auto total = [&](float own, float odd_one) {
    const Array rows = where(iota(count) == 300, odd_one, cast(4, DType::float32));
    return values<float>(
        fold_many(rows, {zeros({count}, DType::float32)}, [&](const auto& sum, const Array& row, const Array& k) {
          const Array inverse = rsqrt(where(cast(k, DType::float32) == iota(count, DType::float32), own, row));
          return std::vector{sum[0] + where(iota(count) != k, 8 * inverse * square(inverse), 0)};
        })[0]);
  };
  for (const float own : {0.0F, 1.0F})
    EXPECT_THAT(total(own, 4), ::testing::Each(::testing::FloatNear(count - 1, 2e-3)));
  EXPECT_EQ(total(0, 1e-42F)[21], std::numeric_limits<float>::infinity());
  EXPECT_EQ(total(0, 0)[21], std::numeric_limits<float>::infinity());
}

}  // namespace
}  // namespace weft::testing
