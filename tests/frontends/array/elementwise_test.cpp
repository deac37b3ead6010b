// The expected values are NumPy 2's, except where docs/language.md says otherwise.
#include <limits>

#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsNan;
using enum DType;

constexpr float nan = std::numeric_limits<float>::quiet_NaN();
constexpr float inf = std::numeric_limits<float>::infinity();
constexpr int int_min = std::numeric_limits<int>::min();

WEFT_DEVICE_SUITE(Elementwise, all_devices);

TEST(Eval, WorksInOneLine) { EXPECT_THAT(eval(array({1, 2, 3}) + 7).to_vector<int>(), ElementsAre(8, 9, 10)); }

TEST(Promotion, FollowsNumPy) {
  const auto of = [](DType type) { return zeros({2}, type); };
  const std::vector<std::array<DType, 3>> table{
      {boolean, boolean, boolean}, {boolean, uint8, uint8},    {int8, uint8, int16},       {int64, uint16, int64},
      {int16, uint32, int64},      {int8, uint64, float64},    {uint16, float32, float32}, {int32, float32, float64},
      {uint8, uint32, uint32},     {float32, float64, float64}};
  for (const auto& [a, b, both] : table) {
    EXPECT_EQ((of(a) + of(b)).dtype(), both);
    EXPECT_EQ((of(b) + of(a)).dtype(), both);
  }
  EXPECT_EQ((of(uint8) + 7).dtype(), uint8);
  EXPECT_EQ((of(boolean) + 7).dtype(), int64);
  EXPECT_EQ((of(float32) * 0.1).dtype(), float32);
  EXPECT_EQ((of(int8) * 0.5F).dtype(), float64);
  EXPECT_EQ((of(int8) / of(int8)).dtype(), float64);
  EXPECT_EQ((of(float32) / Extent("n")).dtype(), float32);
  EXPECT_EQ((of(int8) + Extent("n")).dtype(), int64);
  EXPECT_EQ((of(float32) * parameter("k", 1.0)).dtype(), float64);
  EXPECT_EQ(sqrt(of(uint8)).dtype(), float32);
  EXPECT_EQ(sum(of(uint8)).dtype(), uint64);
  EXPECT_EQ(mean(of(int8)).dtype(), float64);
}

TEST_P(Elementwise, Broadcasts) {
  const Buffer result = eval(table<int>({2, 1}, {10, 20}) + array({1, 2, 3}), device());
  EXPECT_THAT(result.extents(), ElementsAre(2, 3));
  EXPECT_THAT(result.to_vector<int>(), ElementsAre(11, 12, 13, 21, 22, 23));
}

// A device may divide through floats, but only while they hold the numbers exactly.
TEST_P(Elementwise, LargeIntegersDivideExactly) {
  std::vector<std::int64_t> dividends;
  std::vector<std::int64_t> divisors;
  std::vector<std::int64_t> quotients;
  for (const int bits : {23, 24, 29, 30, 31, 32, 51, 52, 53, 54, 62}) {
    for (std::int64_t k = 0; k < 16; ++k) {
      dividends.push_back(((std::int64_t{1} << bits) - 1 - k / 4) * (k % 2 == 0 ? 1 : -1));
      divisors.push_back(k % 4 < 2 ? 3 : std::int64_t{1} << (bits - 1));
      quotients.push_back(dividends.back() / divisors.back());
    }
  }
  EXPECT_EQ(values<std::int64_t>(trunc_divide(array(Buffer::copy_of(dividends)), array(Buffer::copy_of(divisors)))),
            quotients);
}

TEST_P(Elementwise, IntegerDivision) {
  const Array a = array({7, -7, 7, -7, 5, int_min});
  const Array b = array({2, 2, -2, -2, 0, -1});
  EXPECT_THAT(values<int>(floor_divide(a, b)), ElementsAre(3, -4, -4, 3, 0, int_min));
  EXPECT_THAT(values<int>(a % b), ElementsAre(1, 1, -1, -1, 0, 0));
  EXPECT_THAT(values<int>(trunc_divide(a, b)), ElementsAre(3, -3, -3, 3, 0, int_min));
  EXPECT_THAT(values<int>(fmod(a, b)), ElementsAre(1, -1, 1, -1, 0, 0));
}

TEST_P(Elementwise, FloatFloorDivision) {
  const Array a = array({7.5, -7.5, 1.0, 1.0, -1.0});
  const Array b = array({2.0, 2.0, 0.1, 0.0, HUGE_VAL});
  EXPECT_THAT(values<double>(floor_divide(a, b)), ElementsAre(3, -4, 9, inf, -1));
  EXPECT_THAT(values<double>(a % b), ElementsAre(1.5, 0.5, 0.09999999999999995, IsNan(), inf));
}

TEST_P(Elementwise, IntegersWrapAndShiftOut) {
  const Array x = array<std::int8_t>({127, -128, -5});
  EXPECT_THAT(values<std::int8_t>(x + 1), ElementsAre(-128, -127, -4));
  EXPECT_THAT(values<std::int8_t>(abs(x)), ElementsAre(127, -128, 5));
  EXPECT_THAT(values<std::int8_t>(x >> 100), ElementsAre(0, -1, -1));
  EXPECT_THAT(values<std::int8_t>(x << array<std::int8_t>({1, 8, -1})), ElementsAre(-2, 0, 0));
  EXPECT_THAT(values<std::int8_t>(~x ^ 1), ElementsAre(-127, 126, 5));
}

TEST_P(Elementwise, CastsSaturate) {
  const Array x = array({-1.9F, 255.9F, 3e9F, -inf, nan});
  EXPECT_THAT(values<std::uint8_t>(cast(x, uint8)), ElementsAre(0, 255, 255, 0, 0));
  EXPECT_THAT(values<int>(cast(x, int32)), ElementsAre(-1, 255, 2147483647, int_min, 0));
  EXPECT_THAT(values<std::uint64_t>(cast(x * 1e10, uint64))[2], std::numeric_limits<std::uint64_t>::max());
  EXPECT_THAT(values<bool>(cast(array({0.0F, -0.0F, 0.1F, nan}), boolean)), ElementsAre(false, false, true, true));
}

TEST_P(Elementwise, NaNInMinimaAndComparisons) {
  const Array a = array({1.0F, nan, 3.0F});
  const Array b = array({2.0F, 2.0F, nan});
  EXPECT_THAT(values<float>(minimum(a, b)), ElementsAre(1, IsNan(), IsNan()));
  EXPECT_THAT(values<float>(fmax(a, b)), ElementsAre(2, 2, 3));
  EXPECT_THAT(values<float>(clip(a, 1.5, 2)), ElementsAre(1.5, IsNan(), 2));
  EXPECT_THAT(values<bool>(a <= b), ElementsAre(true, false, false));
  EXPECT_THAT(values<bool>(a != a), ElementsAre(false, true, false));
  EXPECT_THAT(values<float>(sign(a - 3)), ElementsAre(-1, IsNan(), 0));
}

TEST_P(Elementwise, IntegersCompareByValue) {
  const Array big = array<std::uint64_t>({1ULL << 63, (1ULL << 62) + 1, 5});
  const Array small = array<std::int64_t>({-1, 1LL << 62, 5});
  EXPECT_THAT(values<bool>(big > small), ElementsAre(true, true, false));
  EXPECT_THAT(values<bool>(big == small), ElementsAre(false, false, true));
  EXPECT_THAT(values<bool>(big > -1), ElementsAre(true, true, true));
  EXPECT_THAT(values<bool>(array<std::uint8_t>({44, 255}) < 300), ElementsAre(true, true));
}

TEST_P(Elementwise, RoundsTiesToEven) {
  EXPECT_THAT(values<float>(round(array({0.5F, 1.5F, 2.5F, -2.6F}))), ElementsAre(0, 2, 2, -3));
}

TEST_P(Elementwise, IntegerPowers) {
  EXPECT_THAT(values<int>(pow(array({-3, 0, 2}), 5)), ElementsAre(-243, 0, 32));
  EXPECT_THAT(values<int>(pow(array({-3, 0, 2}), 0)), ElementsAre(1, 1, 1));
  EXPECT_THAT(values<int>(pow(array({-3, 0, 2}), array({3, 0, 30}))), ElementsAre(-27, 1, 1 << 30));
  EXPECT_REFUSED(eval(pow(2, array({3, -4})), device()), "negative power -4");
}

TEST_P(Elementwise, OnlyAProductWithOneUseIsContractedAndOnlyInASum) {
  const float a = 1 + 0x1p-12F;
  const Array x = array({a});
  EXPECT_THAT(values<float>(x * x + array({-(a * a)})), ElementsAre(0x1p-24F));
  EXPECT_THAT(values<float>(stack({x * x - array({a * a}), array({a * a}) - x * x * 1})), ElementsAre(0, 0));
  const Array named = x * x;
  EXPECT_THAT(values<float>(named + -max(named)), ElementsAre(0));
}

TEST_P(Elementwise, EqualExpressionsHaveEqualValues) {
  const Array x = array({3.0, 3.0, 3.0});
  const Array y = array({0.7, 1.3, 1.9});
  const auto smooth = [&] { return correlate(x, slice(y, 0, 0, 2), {.edge = Edge::clamp}); };
  const std::vector<Array> zeros{
      sqrt(x * 0.1 - min(x * 0.1)),
      x * 0.1 - expand_dims(max(x) * 0.1, 0),
      x * 0.1 + -min(0.1 * x),
      flip(x, 0) * 0.1 + -min(flip(x, 0) * 0.1),
      smooth() * 0.1 + -min(smooth() * 0.1),
      (x * 0.1 + y * y) - (y * y + x * 0.1),
  };
  EXPECT_THAT(values<double>(stack(zeros)), ::testing::Each(0));
}

TEST(Types, OfBooleansAndShortIntegersAreNumPys) {
  const auto of = [](DType type) { return input("x", type, {4}); };
  EXPECT_EQ(square(of(DType::boolean)).dtype(), DType::int8);
  EXPECT_EQ(conj(of(DType::boolean)).dtype(), DType::int8);
  EXPECT_EQ(fft(of(DType::uint8)).dtype(), DType::complex128);
  EXPECT_EQ(hypot(of(DType::int16), of(DType::uint16)).dtype(), DType::float32);
}

}  // namespace
}  // namespace weft::testing
