#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using Bound = std::optional<int>;

WEFT_DEVICE_SUITE(Views, all_devices);

Array grid() { return table<int>({2, 3}, {1, 2, 3, 4, 5, 6}); }

std::vector<std::int64_t> python_slice(int extent, Bound start, Bound stop, int step) {
  const auto place = [&](int bound) {
    return std::clamp(bound < 0 ? bound + extent : bound, step < 0 ? -1 : 0, step < 0 ? extent - 1 : extent);
  };
  const int end = stop ? place(*stop) : step < 0 ? -1 : extent;
  std::vector<std::int64_t> picked;
  for (int k = start ? place(*start) : step < 0 ? extent - 1 : 0; step < 0 ? k > end : k < end; k += step)
    picked.push_back(k);
  return picked;
}

TEST(Slices, FollowPythonWhetherKnownOrNot) {
  const Device device("reference");
  const Array n = parameter("n", 0);
  const auto late = [](const char* name, Bound bound) {
    return bound ? std::optional(Extent(parameter(name, *bound))) : std::nullopt;
  };
  for (const Bound start : {Bound(), {-9}, {-2}, {0}, {2}, {9}}) {
    for (const Bound stop : {Bound(), {-9}, {-1}, {0}, {3}, {9}}) {
      for (const int step : {1, 2, -1, -3}) {
        const Executable sliced =
            compile(Program({}, {{"early", slice(iota(Extent(n)), 0, start, stop, step)},
                                 {"late", slice(iota(Extent(n)), 0, late("a", start), late("b", stop), step)}}),
                    device);
        for (const int extent : {0, 1, 5}) {
          const auto wanted = ElementsAreArray(python_slice(extent, start, stop, step));
          EXPECT_THAT(eval(slice(iota(extent), 0, start, stop, step), device).to_vector<std::int64_t>(), wanted);
          const Results results = sliced.run({{"n", extent}});
          for (const auto& [name, result] : results.outputs)
            EXPECT_THAT(result.to_vector<std::int64_t>(), wanted) << name;
        }
      }
    }
  }
}

TEST_P(Views, ReshapeAndTranspose) {
  EXPECT_THAT(values<int>(transpose(grid())), ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_THAT(values<int>(transpose(reshape(grid(), {-1, 1, 2}), {2, 1, 0})), ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_THAT(values<int>(flip(grid(), -1)), ElementsAre(3, 2, 1, 6, 5, 4));
  EXPECT_THAT(values<int>(reshape(grid()[1][0], {1, 1})), ElementsAre(4));
  const Array cube = reshape(iota(2 * 30 * 40), {2, 30, 40});
  EXPECT_THAT(values<std::int64_t>(reshape(cube, {2, 20, 60})[1][3][7]), ElementsAre(1200 + 187));
  EXPECT_THAT(values<std::int64_t>(flatten(transpose(cube))[2 * 30 * 5 + 2 * 4 + 1]), ElementsAre(1200 + 165));
}

TEST_P(Views, StackAndConcatenate) {
  EXPECT_THAT(values<int>(stack({grid()[0], 0, grid()[1]}, -1)), ElementsAre(1, 0, 4, 2, 0, 5, 3, 0, 6));
  EXPECT_THAT(values<int>(concatenate({grid(), slice(grid(), 1, 0, 0), slice(grid(), 1, 0, 1)}, 1)),
              ElementsAre(1, 2, 3, 1, 4, 5, 6, 4));
}

TEST_P(Views, Coordinates) {
  EXPECT_THAT(values<float>(coordinate({2, 3}, 0, DType::float32) * 10 + coordinate({2, 3}, 1, DType::uint8)),
              ElementsAre(0, 1, 2, 10, 11, 12));
}

TEST_P(Views, Gathers) {
  EXPECT_THAT(values<int>(take(grid(), array({2, -3}), 1)), ElementsAre(3, 1, 6, 4));
  EXPECT_THAT(values<int>(gather(grid(), {array({1, 0}), array({0, -1})})), ElementsAre(4, 3));
  EXPECT_THAT(values<int>(take(slice(grid(), 0, 0, 0), iota(0))), ElementsAre());
  EXPECT_REFUSED(eval(take(grid(), array<std::int64_t>({0, 3'000'000'000}), 1), device()),
                 "index 3000000000 is out of range for axis 1 of extent 3");
  EXPECT_REFUSED(eval(grid()[array({-3})], device()), "index -3 is out of range for axis 0 of extent 2");
}

TEST_P(Views, ElementsRepeatedByAQuotientChangeAtTheRightPlaces) {
  for (const std::int64_t times : {3, 16, 21, 64}) {
    const Array block = floor_divide(iota(400) - 37, times);
    const Array table = array(std::vector<std::int64_t>{5, 8, 2, 9, 4, 7, 1, 6});
    const Array other = floor_divide(iota(400), 32);
    std::vector<std::int64_t> expected;
    const std::vector<std::int64_t> entries = values<std::int64_t>(table);
    const std::vector<std::int64_t> blocks = values<std::int64_t>(block);
    const auto entry = [&](std::int64_t at) { return entries[std::clamp<std::int64_t>(at, 0, 7)]; };
    for (std::int64_t k = 0; k < 400; ++k) expected.push_back(entry(blocks[k]) + 10 * entry(blocks[k] - k / 32));
    EXPECT_EQ(
        values<std::int64_t>(take(table, block, 0, Edge::clamp) + 10 * take(table, block - other, 0, Edge::clamp)),
        expected);
  }
}

TEST_P(Views, EdgeRulesHoldFarFromTheArray) {
  const Array x = array({1, 2, 3});
  const auto extended = [&](Edge edge) {
    return values<int>(concatenate({shift(x, 6, 0, edge), shift(x, 3, 0, edge), shift(x, -3, 0, edge)}));
  };
  EXPECT_THAT(extended(Edge::clamp), ElementsAre(1, 1, 1, 1, 1, 1, 3, 3, 3));
  EXPECT_THAT(extended(Edge::wrap), ElementsAre(1, 2, 3, 1, 2, 3, 1, 2, 3));
  EXPECT_THAT(extended(Edge::mirror), ElementsAre(3, 2, 1, 2, 3, 2, 2, 1, 2));
  EXPECT_THAT(extended(Edge::zero), ::testing::Each(0));
  EXPECT_THAT(values<int>(shift(x, 1, 0, Edge::zero)), ElementsAre(0, 1, 2));
}

TEST_P(Views, Convolutions) {
  const Array impulse = cast(iota(7) == 3, DType::int32);
  const Array weights = array({1, 2, 3});
  EXPECT_THAT(values<int>(convolve(impulse, weights)), ElementsAre(0, 0, 1, 2, 3, 0, 0));
  EXPECT_THAT(values<int>(correlate(impulse, weights)), ElementsAre(0, 0, 3, 2, 1, 0, 0));
  EXPECT_THAT(values<int>(convolve(impulse, weights, {.edge = Edge::wrap, .dilation = 2, .centre = 0})),
              ElementsAre(3, 0, 0, 1, 0, 2, 0));
  EXPECT_THAT(values<int>(correlate(grid(), table<int>({2, 2}, {1000, 100, 10, 1}), {.edge = Edge::zero})),
              ElementsAre(1, 12, 23, 104, 1245, 2356));
}

TEST_P(Views, WeightsOfARunTimeLength) {
  const Array weights = input("weights", DType::int64, {"k"});
  const Executable filter =
      compile(Program({weights}, {{"y", slice(correlate(iota(1000), weights), 0, -2, {})}}), device());
  const std::vector<std::int64_t> ones(5, 1);
  EXPECT_THAT(filter.run({{"weights", ones}})["y"].to_vector<std::int64_t>(),
              ElementsAre(996 + 997 + 998 + 999 * 2, 997 + 998 + 999 * 3));
  EXPECT_THAT(filter.run({{"weights", Buffer(DType::int64, {0})}})["y"].to_vector<std::int64_t>(), ElementsAre(0, 0));
}

TEST_P(Views, ExtentsThatDependOnData) {
  const Array x = array({5, -1, 7, 2, -4});
  const Extent count(sum(x > 0));
  EXPECT_THAT(values<int>(flip(slice(x, 0, 0, count), 0)), ElementsAre(7, -1, 5));
  EXPECT_THAT(values<int>(shift(x, Extent(-argmax(x)), 0, Edge::wrap)), ElementsAre(7, 2, -4, 5, -1));
  EXPECT_REFUSED(eval(iota(Extent(min(x))), device()), "the extent -4 is negative");
  EXPECT_REFUSED(eval(iota(count) + x, device()), "shapes [?] and [5] do not broadcast (3 is not 5)");
}

TEST_P(Views, StridesLayAVectorOut) {
  const Array x = sort(iota(12, DType::int32));
  EXPECT_THAT(values<int>(strided(x, {2, 3}, {5, 2}, 1)), ::testing::ElementsAre(1, 3, 5, 6, 8, 10));
  EXPECT_THAT(values<int>(strided(x, {2, 2}, {0, -11}, 11)), ::testing::ElementsAre(11, 0, 11, 0));
  EXPECT_THAT(values<int>(strided(x, {0, 2}, {1, 99}, 99)), ::testing::IsEmpty());
  EXPECT_REFUSED(values<int>(strided(x, {3, 2}, {6, -1})),
                 "strided: the view reaches from element -1 to 12 of a vector of 12");
  EXPECT_REFUSED(values<int>(strided(x, {5}, {std::int64_t{1} << 62})), "strided: the view reaches from element 0 to");
  EXPECT_REFUSED(strided(x, {2, 2}, {1}), "strided: 1 strides do not suit 2 axes");
  EXPECT_REFUSED(strided(expand_dims(x, 0), {2}, {1}), "strided: it takes a vector, not the shape [1, 12]");
}

}  // namespace
}  // namespace weft::testing
