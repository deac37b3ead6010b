// Updates, loops with an index, and branches.
#include <cmath>
#include <complex>

#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using ::testing::ElementsAre;

WEFT_DEVICE_SUITE(Updates, all_devices);

Array two_rows() { return reshape(iota(6, DType::int32), {2, 3}); }

TEST_P(Updates, ReplaceAWindowAndLeaveTheOldArrayAlone) {
  const Array x = sort(two_rows());
  EXPECT_THAT(values<int>(update(x, {1, 1}, 9) + x * 10), ElementsAre(0, 11, 22, 33, 49, 55));
  EXPECT_THAT(values<int>(update(x, {0, 2}, array({7, 8}), {1, -2})), ElementsAre(8, 1, 7, 3, 4, 5));
  EXPECT_THAT(values<int>(update(x, {0, 1}, slice(x, 1, 0, 2))), ElementsAre(0, 0, 1, 3, 3, 4));
  EXPECT_THAT(values<int>(update(x, {5, 9}, zeros({0}, DType::int32))), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(values<float>(imag(update(complex(array({1.F, 2.F}), 3), {1}, std::complex(0.F, 8.F)))),
              ElementsAre(3, 8));
}

TEST_P(Updates, OfEqualIndicesTheLastWins) {
  EXPECT_THAT(values<int>(update_at(two_rows(), {array({0, 1, 0}), array({-1, 0, 2})}, array({7, 8, 9}))),
              ElementsAre(0, 1, 9, 8, 4, 5));
  EXPECT_THAT(values<int>(update_at(two_rows(), {1}, 7)), ElementsAre(0, 1, 2, 7, 7, 7));
}

TEST_P(Updates, OutOfRangeIsAnError) {
  EXPECT_REFUSED(values<int>(update(two_rows(), {0, 2}, array({7, 8}))),
                 "update: 2 elements from position 2 on are out of range for axis 1 of extent 3");
  EXPECT_REFUSED(values<int>(update(two_rows(), {-1, 0}, 1)), "from position -1 on");
  EXPECT_REFUSED(values<int>(update_at(two_rows(), {array({2})}, 1)), "update_at: index 2 is out of range for axis 0");
  const auto shift_up = [](const Extent& i, const Array& x) { return update(x, {i + 1}, take(x, i)); };
  EXPECT_REFUSED(values<std::int64_t>(for_loop(0, 4, iota(4), shift_up)), "from position 4 on");
}

TEST(UpdateErrors, NameTheCause) {
  EXPECT_REFUSED(update(two_rows(), {0}, 1), "update: an array of shape [2, 3] takes 2 starts");
  EXPECT_REFUSED(update(two_rows(), {0, 0}, 1.5), "update: float64 cannot be put into int32");
  EXPECT_REFUSED(update(two_rows(), {0, 0}, 1, {1, 0}), "update: a step is 0");
  EXPECT_REFUSED(update_at(two_rows(), {0, 0, 0}, 1), "update_at: 3 index arrays for 2 axes");
  EXPECT_REFUSED(branch(two_rows() > 0, two_rows, two_rows), "branch: the condition has the shape [2, 3]");
  EXPECT_REFUSED(for_loop(0, 2, two_rows(), [](const Extent&, const Array& x) { return x / 2; }),
                 "for_loop: the step turns int32 into float64");
}

TEST_P(Updates, OnlyWhatRunsIsChecked) {
  const Array x = input("x", DType::int32, {"n"});
  const Array n = x.extent(0);
  const Array second = branch(n > 1, [&] { return take(x, 1); }, [] { return Array(-1); });
  const Array total = for_loop(2, x.extent(0), cast(0, DType::int32), [&](const Extent& i, const Array& sum) {
    return warn(sum, sum < 10, "{} at {}", {sum, i}) + take(x, i) * take(x, 2);
  });
  const Executable both = compile(Program({x}, {{"second", second}, {"total", total}}), device());
  const std::vector<int> one{5};
  EXPECT_THAT(both.run({{"x", one}})["second"].to_vector<int>(), ElementsAre(-1));
  const std::vector<int> four{5, 6, 7, 8};
  const Results results = both.run({{"x", four}});
  EXPECT_THAT(results["second"].to_vector<int>(), ElementsAre(6));
  EXPECT_THAT(results["total"].to_vector<int>(), ElementsAre(105));
  EXPECT_THAT(results.warnings, ElementsAre("49 at 3"));
}

TEST_P(Updates, AnArmMayHaveDataOfItsOwn) {
  const Array u = array({1, 2});
  EXPECT_THAT(
      values<int>(branch(sum(u) > 0, [] { return array({3, 4}) * 2; }, [&] { return Array(u); })), ElementsAre(6, 8));
}

TEST_P(Updates, CarriedArraysMayChangePlaces) {
  const Array one = cast(1, DType::int64);
  const auto fibonacci = [](const Extent&, const std::vector<Array>& pair) {
    return std::vector{pair[1], pair[0] + pair[1]};
  };
  EXPECT_THAT(values<std::int64_t>(for_loop_many(0, 10, {one, one}, fibonacci)[0]), ElementsAre(89));
}

TEST_P(Updates, ALongLoopOfSmallStepsKeepsItsResultsAndChecks) {
  const Array steps = parameter("steps", std::int64_t{0});
  const Array start = input("start", DType::int64, {"n"});
  const Array sums = for_loop(0, 2, start, [&](const Extent& /*pass*/, const Array& before) {
    return for_loop(1, Extent(steps), before,
                    [&](const Extent& i, const Array& x) { return update(x, {i}, take(x, i - 1) + take(start, i)); });
  });
  const Executable sum_up = compile(Program({start}, {{"sums", sums}}), device());
  const std::vector<std::int64_t> ones(1000, 1);
  const Results results = sum_up.run({{"start", ones}, {"steps", 900}});
  for (const std::int64_t i : {0, 63, 64, 65, 899, 900})
    EXPECT_EQ(results["sums"].to_vector<std::int64_t>()[i], i < 900 ? i + 1 : 1) << i;
  EXPECT_REFUSED(sum_up.run({{"start", ones}, {"steps", 1001}}), "1000");
}

TEST_P(Updates, CholeskyFactorsInPlace) {
  const Array given = input("a", DType::float64, {"n", "n"});
  const auto head = [](const Array& a, const Extent& row, const Extent& length) {
    return slice(take(a, row), 0, 0, length);
  };
  const Array factor = for_loop(0, given.extent(0), given, [&](const Extent& i, const Array& outer) {
    return for_loop(0, i + 1, outer, [&](const Extent& j, const Array& a) {
      const Array rest = gather(a, {i, j}) - sum(head(a, i, j) * head(a, j, j));
      return update(a, {i, j}, where(Array(i) == j, sqrt(rest), rest / gather(a, {j, j})));
    });
  });
  const std::vector<double> a{4, 12, -16, 12, 37, -43, -16, -43, 98};
  const Results results = compile(Program::load(Program({given}, {{"l", factor}}).save()), device())
                              .run({{"a", Buffer::view(DType::float64, {3, 3}, a.data())}});
  EXPECT_THAT(results["l"].to_vector<double>(), ElementsAre(2, 12, -16, 6, 1, -43, -8, 5, 3));
  EXPECT_EQ(a[0], 4);
}

}  // namespace
}  // namespace weft::testing
