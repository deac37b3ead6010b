// What the GPU schedule makes of programs, as seen in their source.
#include "backends/gpu/codegen/narrowing.hpp"
#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

int count_of(const std::string& text, std::string_view word) {
  int count = 0;
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

TEST(GpuSchedule, StagesABlurAndItsInputInLocalMemory) {
  const Array image = input("image", DType::float32, {"h", "w"});
  const Array weights = array({0.1F, 0.2F, 0.4F, 0.2F, 0.1F});
  const std::string source =
      gpu_source(Program({image}, {{"soft", correlate(correlate(image, weights), weights, {.axis = 1})}}), "opencl");
  EXPECT_EQ(count_of(source, "\nKERNEL("), 1);
  EXPECT_EQ(count_of(source, "  LOCAL f32 "), 2);
  EXPECT_THAT(source, Not(HasSubstr("fp64")));
}

TEST(GpuSchedule, SharesTheRowsOfAnAllPairsSumAndGivesAThreadSeveralResults) {
  const Array atoms = input("atoms", DType::float32, {"n", 4});
  const Program map({atoms}, {{"map", library::charge_map(atoms, zeros({3}, DType::float64), {512, 512, 1}, 0.5)}});
  EXPECT_THAT(gpu_source(map, "cuda"), AllOf(ContainsRegex("LOCAL f32 s[0-9]+\\[THREADS\\]"), HasSubstr("u < 4")));
}

TEST(GpuSchedule, KeepsUsersWordsOutOfTheSource) {
  const Array x = input("x*/ #include <secret>", DType::float32, {"n\n#secret"});
  const Program program({x}, {{"secret", require(x * parameter("\"secret", 1.0F), x > 0, "secret")}});
  EXPECT_THAT(gpu_source(program, "opencl") + gpu_source(program, "cuda"), Not(HasSubstr("secret")));
  EXPECT_REFUSED(gpu_source(program, "metal"), "no GPU language 'metal'");
}

TEST(GpuSchedule, DividesByMultiplyingExactly) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 200'000; ++round) {
    const std::uint64_t divisor = round < 30 ? 1 << round : 1 + random() % (gpu::max_narrow >> round % 29);
    const std::uint64_t multiple = random() % (std::uint64_t{1} << 31) / divisor * divisor;
    for (const std::uint64_t x : {multiple, std::max<std::uint64_t>(multiple, 1) - 1, (std::uint64_t{1} << 31) - 1})
      ASSERT_EQ(2 * x * gpu::multiplier_for(divisor) >> 32 >> std::bit_width(divisor - 1), x / divisor) << divisor;
  }
}

TEST(GpuSchedule, LeavesArithmeticOnSettingsToTheHost) {
  const Array x = input("x", DType::float32, {"n"});
  const Array gain = cast(sqrt(parameter("power", 2.0)) / 3, DType::float32);
  EXPECT_THAT(gpu_source(Program({x}, {{"y", x * gain}}), "cuda"), Not(HasSubstr("f64")));
}

WEFT_DEVICE_SUITE(GpuLimits, gpu_devices);

TEST_P(GpuLimits, SplitsAKernelThatWouldTakeTooManyArrays) {
  Array total = 0;
  for (int k = 0; k < 180; ++k) total = total + array(std::vector(20, k));
  EXPECT_THAT(values<int>(total), ::testing::Each(179 * 90));
}

// A launch with such a size gets the build whose indices have 64 bits, between launches that do not.
TEST_P(GpuLimits, PositionsPast32Bits) {
  const auto step = [](const Extent& index, const Array& x) { return minimum(iota(5) + index + index, x * x) / 2; };
  const std::int64_t far = std::int64_t{1} << 40;
  const Array result = for_loop(far, far + 2, iota(5) * 1e9, step);
  EXPECT_TRUE(same_bits(eval(result, device()), eval(result, Device("reference"))));
  const Array x = input("x", DType::int64, {"n"});
  const Array powers = iota(x.extent(0)) * x.extent(0) * x.extent(0);
  const Program program({x}, {{"y", minimum(powers, x) + x[powers % x.extent(0)]}});
  const std::vector<std::int64_t> large(3000, far);
  EXPECT_TRUE(
      same_bits(compile(program, device()).run({{"x", large}})["y"], compile(program).run({{"x", large}})["y"]));
}

TEST_P(GpuLimits, SaysWhenMemoryRunsOut) {
  const auto run = [&] { values<std::int64_t>(sort(iota(std::int64_t{1} << 37))[0]); };
  EXPECT_THAT(run, ::testing::ThrowsMessage<RunError>(HasSubstr("out of memory: cannot allocate 1.0 TiB on ")));
}

}  // namespace
}  // namespace weft::testing
