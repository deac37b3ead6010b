// Programs and arrays that are very large.
#include <algorithm>

#include "support/buffers.hpp"
#include "support/devices.hpp"

namespace weft::testing {
namespace {

std::ptrdiff_t lines_of_code(const Program& program) {
  return std::ranges::count(compile(program, Device("cpu")).explain("llvm"), '\n');
}

void expect_agreement(const Program& program, std::int64_t length) {
  std::mt19937 random(1);
  const Buffer x = random_buffer(program.inputs()[0].type, {length}, random);
  EXPECT_TRUE(same_bits(compile(program, Device("cpu")).run({{"x", x}})["y"],
                        compile(program, Device("reference")).run({{"x", x}})["y"]));
}

Program chain(int operations) {
  const Array x = input("x", DType::float32, {"n"});
  Array y = x;
  for (int k = 0; k < operations / 2; ++k) y = abs(y - 0.001 * k);
  return {{x}, {{"y", y}}};
}

Program squarings(int count) {
  const Array x = input("x", DType::uint32, {"n"});
  Array y = x;
  for (int k = 0; k < count; ++k) y = y * y + 1;
  return {{x}, {{"y", y}}};
}

Program wavelet(int levels) {
  const Array x = input("x", DType::float32, {"n"});
  return {{x}, {{"y", library::denoise(x, {.levels = levels})}}};
}

TEST(Scale, TenThousandChainedOperations) {
  expect_agreement(chain(10'000), 300);
  EXPECT_LT(lines_of_code(chain(10'000)), 12 * lines_of_code(chain(1000)));
}

TEST(Scale, AHundredRepeatedSquarings) {
  expect_agreement(squarings(100), 300);
  EXPECT_LT(lines_of_code(squarings(100)), 10 * lines_of_code(squarings(10)));
}

TEST(Scale, ATwelveLevelWaveletTransform) {
  expect_agreement(wavelet(12), 40'001);
  EXPECT_LT(lines_of_code(wavelet(12)), 3 * lines_of_code(wavelet(6)));
}

TEST(Scale, AThousandChainedStencils) {
  const Array x = input("x", DType::int32, {"n"});
  Array y = x;
  for (int k = 0; k < 1000; ++k) y = y + shift(y, k % 2 == 0 ? 1 : -1, 0, Edge::wrap) + 1;
  expect_agreement(Program({x}, {{"y", y}}), 500);
}

TEST(Scale, AVeryLongChainIsFreedWithoutRecursion) {
  Array y = iota(3);
  for (int k = 0; k < 300'000; ++k) y = -y;
  EXPECT_EQ(y.rank(), 1);
}

WEFT_DEVICE_SUITE(LongArrays, cpu_devices);

TEST_P(LongArrays, ACountOverMoreThanTwoToThe32Elements) {
  constexpr std::int64_t count = (std::int64_t{1} << 32) + 5;
  // Every fourth position, and the last two.
  const Array position = iota(count);
  EXPECT_EQ(values<std::int64_t>(sum((position & 3) == 1 || position >= count - 2))[0],
            (std::int64_t{1} << 30) + 1 + 2);
}

TEST_P(LongArrays, FloatSumsStayAccurate) {
  constexpr std::int64_t count = 1 << 25;
  EXPECT_EQ(values<float>(sum(full({count}, 1, DType::float32)))[0], count);
  EXPECT_THAT(values<float>(sum(full({count, 20}, 1, DType::float32), 0)), ::testing::Each(count));
}

}  // namespace
}  // namespace weft::testing
