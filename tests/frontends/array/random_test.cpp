#include <numbers>

#include "frontends/array/philox.hpp"
#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using std::uint32_t;
using ::testing::ElementsAre;

WEFT_DEVICE_SUITE(Random, all_devices);

// The known answers that come with Random123.
TEST_P(Random, PhiloxMatchesItsPublishedVectors) {
  const auto words = [](uint32_t third) { return array<uint32_t>({0, 0xffffffff, third}); };
  const lazy::Words result = lazy::philox({words(0x243f6a88), words(0x85a308d3), words(0x13198a2e), words(0x03707344)},
                                          {words(0xa4093822), words(0x299f31d0)});
  EXPECT_THAT(values<uint32_t>(stack({result.begin(), result.end()}, 1)),
              ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8, 0x408f276d, 0x41c83b0e, 0xa20bc7c6,
                          0x6d5451fd, 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1));
}

TEST_P(Random, TheLayoutIsFixed) {
  EXPECT_THAT(values<float>(random_uniform({3}, 0)), ElementsAre(0x6627e8p-24F, 0xe169c5p-24F, 0xbc57acp-24F));
  EXPECT_THAT(values<double>(random_uniform({}, 0, DType::float64)),
              ElementsAre((0x6627e8d5e169c58dULL >> 11) * 0x1p-53));
}

// On the CPU, which computes only the element that is asked for.
TEST(RandomLayout, HoldsForLargeSeedsAndPositions) {
  const auto word = [](uint32_t value) { return cast(value, DType::uint32); };
  const Array block = lazy::philox({word(5), word(1), word(0), word(0)}, {word(7), word(9)})[2];
  const Array far = random_uniform({1LL << 35}, (9LL << 32) + 7)[4 * ((1LL << 32) + 5) + 2];
  EXPECT_EQ(eval(far, Device("cpu")).values<float>()[0], (eval(block).values<uint32_t>()[0] >> 8) * 0x1p-24F);
}

TEST_P(Random, TheShapeDoesNotChangeTheNumbers) {
  const std::vector<float> flat = eval(random_normal({420}, 3), Device("reference")).to_vector<float>();
  for (const Shape& shape : {Shape{420}, Shape{105, 4}, Shape{3, 35, 4}, Shape{60, 7}})
    EXPECT_EQ(values<float>(random_normal(shape, 3)), flat);
}

TEST_P(Random, NormalsAreTheBoxMullerTransformOfTheUniforms) {
  WEFT_SKIP_ON_FPGA("float64 cos");
  for (const auto& [type, tolerance] : {std::pair{DType::float32, 1e-6}, {DType::float64, 1e-14}}) {
    const std::vector<double> u = values<double>(cast(random_uniform({2000}, 1, type), DType::float64));
    const std::vector<double> z = values<double>(cast(random_normal({2000}, 1, type), DType::float64));
    for (std::size_t k = 0; k < u.size(); k += 2) {
      const double radius = std::sqrt(-2 * std::log(1 - u[k]));
      ASSERT_NEAR(z[k], radius * std::cos(2 * std::numbers::pi * u[k + 1]), tolerance);
      ASSERT_NEAR(z[k + 1], radius * std::sin(2 * std::numbers::pi * u[k + 1]), tolerance);
    }
  }
}

TEST(RandomArguments, AreChecked) {
  EXPECT_REFUSED(random_uniform({3}, 0.5), "the seed must be one integer, not float64[]");
  EXPECT_REFUSED(random_normal({3}, 0, DType::int32), "the type must be a float, not int32");
}

}  // namespace
}  // namespace weft::testing
