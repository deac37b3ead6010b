// Ragged arrays, and programs that are made to run over their rows.
#include <cmath>

#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using ::testing::ElementsAre;
using Offsets = std::vector<std::int64_t>;

WEFT_DEVICE_SUITE(RaggedArrays, all_devices);

TEST_P(RaggedArrays, WorkStaysWithinEachRow) {
  const Ragged x(array({3.0F, 1.0F, 4.0F, 9.0F, 5.0F, 2.0F}), array(Offsets{0, 3, 3, 4, 6}));
  EXPECT_THAT(values<int>(x.owners()), ElementsAre(0, 0, 0, 2, 3, 3));
  EXPECT_THAT(values<float>(sum(x)), ElementsAre(8, 0, 9, 7));
  EXPECT_THAT(values<float>(max(x)), ElementsAre(4, -INFINITY, 9, 5));
  EXPECT_THAT(values<std::int64_t>(argmin(x)), ElementsAre(1, 0, 0, 1));
  EXPECT_THAT(values<float>(cumulative_sum(x).values()), ElementsAre(3, 4, 8, 9, 5, 7));
  EXPECT_THAT(values<float>(sort(x).values()), ElementsAre(1, 3, 4, 9, 2, 5));
  EXPECT_THAT(values<std::int64_t>(argsort(x).values()), ElementsAre(1, 0, 2, 0, 1, 0));
  EXPECT_THAT(values<float>(shift(x, 1, Edge::wrap).values()), ElementsAre(4, 3, 1, 9, 2, 5));
  EXPECT_THAT(values<std::int64_t>(compact(x, x.values() > 3).offsets()), ElementsAre(0, 1, 1, 2, 3));
  EXPECT_REFUSED(values<float>(sum(Ragged(x.values(), array(Offsets{0, 4, 3, 6})))), "offsets");
}

TEST_P(RaggedArrays, LongAndShortRowsHaveTheReferencesBits) {
  std::mt19937 random(1);
  Offsets offsets{0};
  for (const int length : {1, 0, 63, 64, 65, 9000, 2, 0, 700, 31}) offsets.push_back(offsets.back() + length);
  const Ragged x(array(random_buffer(DType::float32, {offsets.back()}, random)), array(offsets));
  for (const Array& result : {sum(x), argmax(x), cumulative_sum(x).values(), sort(x).values(), argsort(x).values()})
    EXPECT_TRUE(same_bits(eval(result, device()), eval(result, Device("reference"))));
}

TEST_P(RaggedArrays, AProgramRunsOverRows) {
  const Array x = input("x", DType::float32, {"n"});
  const Program program({x}, {{"high", compact(x, x > mean(x))}, {"total", sum(x)}});
  const Results results = compile(program.over_rows(), device())
                              .run({{"x", Buffer::copy_of(std::vector{3.0F, 1.0F, 5.0F, 9.0F, 5.0F, 2.0F})},
                                    {"offsets", Buffer::copy_of(Offsets{0, 3, 4, 6})}});
  EXPECT_THAT(results["high"].to_vector<float>(), ElementsAre(5, 5));
  EXPECT_THAT(results["high offsets"].to_vector<std::int64_t>(), ElementsAre(0, 1, 1, 2));
  EXPECT_THAT(results["total"].to_vector<float>(), ElementsAre(9, 9, 7));
  EXPECT_REFUSED(Program({x}, {{"y", abs(fft(x))}}).over_rows(), "FFT");
}

}  // namespace
}  // namespace weft::testing
