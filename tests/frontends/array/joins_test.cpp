// Stacks and concatenations of more parts than one stage takes.
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

WEFT_DEVICE_SUITE(ManyParts, all_devices);

constexpr int many = 70;

Array numbered(const Shape& shape) { return reshape(iota(zeros(shape, DType::int32).size(), DType::int32), shape); }

TEST_P(ManyParts, AreStackedAlongAnyAxis) {
  for (const int axis : {0, 1}) {
    const Array whole = axis == 0 ? numbered({many, 3}) : numbered({3, many});
    std::vector<Array> parts;
    for (int k = 0; k < many; ++k) parts.push_back(take(whole, k, axis));
    EXPECT_EQ(values<int>(stack(parts, axis)), values<int>(whole));
  }
}

TEST_P(ManyParts, AreConcatenatedWhetherTheirLengthsAreEqualOrNot) {
  for (const int unit : {0, 1, 30}) {
    const Array whole = numbered({2, 60 * many});
    std::vector<Array> parts;
    int end = 0;
    for (int k = 0; k < many; ++k) {
      const int begin = std::exchange(end, end + (unit == 0 ? 3 : k % 4 * unit));
      parts.push_back(slice(whole, 1, begin, end));
    }
    EXPECT_EQ(values<int>(concatenate(parts, 1)), values<int>(slice(whole, 1, 0, end)));
  }
}

TEST(Shift, RefusesAnOffsetThatItCouldNotWrap) {
  const Array offset = array<std::int64_t>({(1LL << 60) + 1})[0];
  EXPECT_REFUSED(eval(shift(iota(3), Extent(offset), 0, Edge::wrap), Device("reference")), "is more than 2^60");
}

}  // namespace
}  // namespace weft::testing
