// What the GPU schedule makes of programs, as seen in their source.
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

WEFT_DEVICE_SUITE(GpuLimits, gpu_devices);

TEST_P(GpuLimits, SplitsAKernelThatWouldTakeTooManyArrays) {
  Array total = 0;
  for (int k = 0; k < 180; ++k) total = total + array(std::vector(20, k));
  EXPECT_THAT(values<int>(total), ::testing::Each(179 * 90));
}

TEST_P(GpuLimits, SaysWhenMemoryRunsOut) {
  const auto run = [&] { values<std::int64_t>(sort(iota(std::int64_t{1} << 37))[0]); };
  EXPECT_THAT(run, ::testing::ThrowsMessage<RunError>(HasSubstr("out of memory: cannot allocate 1.0 TiB on ")));
}

}  // namespace
}  // namespace weft::testing
