#include <cmath>

#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using std::int64_t;
using ::testing::ElementsAre;
using ::testing::IsNan;

WEFT_DEVICE_SUITE(Reductions, all_devices);

TEST_P(Reductions, OnAnyAxes) {
  const Array cube = reshape(iota(24), {2, 3, 4});
  EXPECT_THAT(values<int64_t>(sum(cube)), ElementsAre(276));
  EXPECT_THAT(values<int64_t>(sum(cube, {0, -1})), ElementsAre(60, 92, 124));
  EXPECT_THAT(values<int64_t>(max(cube, {1, 2})), ElementsAre(11, 23));
  EXPECT_THAT(values<int64_t>(product(cube[0] + 1, 0)), ElementsAre(45, 120, 231, 384));
  EXPECT_THAT(values<double>(mean(cube[1], 1)), ElementsAre(13.5, 17.5, 21.5));
  EXPECT_THAT(values<bool>(all(cube > 0, {1, 2})), ElementsAre(false, true));
  EXPECT_THAT(values<bool>(any(cube == 5, {0, 2})), ElementsAre(false, true, false));
  EXPECT_THAT(values<std::uint64_t>(sum(full({1000}, 255, DType::uint8))), ElementsAre(255'000));
}

TEST_P(Reductions, TheFirstExtremeWinsAndNaNBeatsAll) {
  for (const int length : {9, 50'000}) {
    const Array x = cast(iota(length) % 4 == 3, DType::float32);
    const Array spoilt = where(iota(length) >= length - 2, std::nan(""), x);
    EXPECT_THAT(values<int64_t>(stack({argmax(x), argmin(x), argmin(spoilt), argmax(spoilt)})),
                ElementsAre(3, 0, length - 2, length - 2));
    EXPECT_THAT(values<float>(stack({min(spoilt), max(spoilt), median(spoilt)})), ::testing::Each(IsNan()));
    EXPECT_THAT(values<int64_t>(argmin(full({length}, HUGE_VAL, DType::float32))), ElementsAre(0));
  }
}

TEST_P(Reductions, OfNothing) {
  const Array x = input("x", DType::float32, {"n"});
  const Buffer empty(DType::float32, {0});
  const auto of_nothing = [&](const Array& y) {
    return compile(Program({x}, {{"y", y}}), device()).run({{"x", empty}})["y"].to_vector<float>();
  };
  EXPECT_THAT(of_nothing(stack({sum(x), product(x), mean(x), median(x)})), ElementsAre(0, 1, IsNan(), IsNan()));
  EXPECT_REFUSED(of_nothing(min(x)), "min: an axis has no elements");
}

TEST_P(Reductions, Medians) {
  const Array x = table<int>({2, 3}, {9, 1, 4, 2, 8, 8});
  EXPECT_THAT(values<double>(median(x)), ElementsAre(6));
  EXPECT_THAT(values<double>(median(x, 1)), ElementsAre(4, 8));
  EXPECT_THAT(values<double>(median(x, 0)), ElementsAre(5.5, 4.5, 6));
}

WEFT_DEVICE_SUITE(Folds, all_devices);

TEST_P(Folds, RunInOrder) {
  const Array x = array({0, 1, 10});
  const auto horner = [&](const Array& total, const Array& coefficient) { return total * x + coefficient; };
  EXPECT_THAT(values<int>(fold(array({1, 2, 3}), zeros({3}, DType::int32), horner)), ElementsAre(3, 6, 123));
  EXPECT_THAT(values<int>(fold(zeros({0}, DType::int32), x, horner)), ElementsAre(0, 1, 10));
}

TEST_P(Folds, CarrySeveralArraysAtOnce) {
  const std::vector<Array> fibonacci = fold_many(
      iota(90), {array<int64_t>({0, 2}), 1},
      [](const auto& carried, const Array&, const Array&) { return std::vector{carried[1], carried[0] + carried[1]}; });
  EXPECT_THAT(values<int64_t>(fibonacci[0]), ElementsAre(2880067194370816120, 6440026026380244498));
}

TEST_P(Folds, ReduceWithinAStep) {
  const Array points = table<float>({3, 2}, {0, 0, 5, 5, 9, 1});
  const Array centres = table<float>({3, 2}, {8, 0, 1, 1, 4, 4});
  const std::vector<Array> nearest = fold_many(
      centres, {full({3}, HUGE_VAL, DType::float32), -1}, [&](const auto& best, const Array& centre, const Array& k) {
        const Array distance = sum(square(points - centre), 1);
        return std::vector{minimum(distance, best[0]), where(distance < best[0], k, best[1])};
      });
  EXPECT_THAT(values<int64_t>(nearest[1]), ElementsAre(1, 2, 0));
}

TEST_P(Folds, Nest) {
  const Array rows = reshape(iota(100 * 70), {100, 70});
  const Array total = fold(rows, iota(20), [](const Array& outer, const Array& row) {
    return fold(row, outer, [&](const Array& inner, const Array& element) { return inner + element + row[0]; });
  });
  EXPECT_THAT(values<int64_t>(total[19]), ElementsAre(19 + 6999 * 3500 + 70 * 70 * 4950));
}

TEST_P(Folds, CheckTheirIndicesAndConditions) {
  const Array successor = array<int64_t>({1, 2, 0, 7});
  const auto follow = [&](const Array& at, const Array&) { return successor[at]; };
  EXPECT_THAT(values<int64_t>(fold(iota(100), iota(3), follow)), ElementsAre(1, 2, 0));
  EXPECT_REFUSED(eval(fold(iota(100), iota(4), follow), device()), "index 7 is out of range for axis 0 of extent 4");

  const Array columns = table<int>({2, 2}, {1, 2, 30, 40});
  const auto add_column = [&](const Array& total, const Array& which) { return total + take(columns, which, 1); };
  EXPECT_THAT(values<int>(fold(array({1, 1, 0}), zeros({2}, DType::int32), add_column)), ElementsAre(5, 110));
  EXPECT_REFUSED(eval(fold(array({1, 9, 0}), zeros({2}, DType::int32), add_column), device()),
                 "index 9 is out of range");

  const auto add_positive = [](const Array& total, const Array& row) {
    return total + require(row, row > 0, "a row is not positive");
  };
  EXPECT_REFUSED(eval(fold(array<int64_t>({1, -1, 1}), 0, add_positive), device()), "a row is not positive");
}

TEST_P(Reductions, OfEmptyPairsIsTheIdentity) {
  const Array none = array(std::vector<double>());
  EXPECT_EQ(values<double>(product(expand_dims(none, 1) * none)), std::vector{1.0});
  EXPECT_EQ(values<double>(sum(expand_dims(none, 1) * array({1.0, 2.0}))), std::vector{0.0});
}

}  // namespace
}  // namespace weft::testing
