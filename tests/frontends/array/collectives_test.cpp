// Scans, sorts, scatters, compaction and iterate.
#include <cmath>

#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using std::int64_t;
using ::testing::ElementsAre;
using ::testing::IsNan;
using Arrays = std::vector<Array>;

WEFT_DEVICE_SUITE(Collectives, all_devices);

TEST_P(Collectives, Scans) {
  const Array x = table<int>({2, 3}, {3, 1, 4, 1, 5, -9});
  EXPECT_THAT(values<int64_t>(cumulative_sum(x)), ElementsAre(3, 4, 8, 1, 6, -3));
  EXPECT_THAT(values<int>(cumulative_min(x, 0)), ElementsAre(3, 1, 4, 1, 1, -9));
  EXPECT_THAT(values<float>(cumulative_max(array({1.0F, 0.0F, NAN, 5.0F}))), ElementsAre(1, 1, IsNan(), IsNan()));
  // A float32 total would not move.
  EXPECT_THAT(values<float>(cumulative_sum(cast(where(iota(1001) == 0, 1 << 25, 1), DType::float32))[-1]),
              ElementsAre((1 << 25) + 1000));
}

TEST_P(Collectives, SlidingWindowsEqualTheirShifts) {
  std::mt19937 random(1);
  const Array x = array(random_buffer(DType::int32, {5, 210}, random));
  for (const auto& [axis, radius, edge] :
       {std::tuple{1, 0, Edge::clamp}, {1, 3, Edge::mirror}, {1, 24, Edge::zero}, {0, 7, Edge::wrap}}) {
    Array least = x;
    Array total = x;
    for (int k = 1; k <= radius; ++k) {
      least = minimum(least, minimum(shift(x, k, axis, edge), shift(x, -k, axis, edge)));
      total = total + shift(x, k, axis, edge) + shift(x, -k, axis, edge);
    }
    const Device reference("reference");
    EXPECT_TRUE(same_bits(eval(sliding_min(x, radius, axis, edge), device()), eval(least, reference)));
    EXPECT_TRUE(
        same_bits(eval(sliding_mean(x, radius, axis, edge), device()), eval(total / (2 * radius + 1), reference)));
  }
  EXPECT_REFUSED(sliding_max(x, -1), "sliding_max: the extent -1 is negative");
}

TEST_P(Collectives, SortsAreStableWithNaNLast) {
  const Array x = array({2.0F, -NAN, 0.0F, -HUGE_VALF, -0.0F, NAN, 2.0F, HUGE_VALF});
  EXPECT_THAT(values<int64_t>(argsort(x)), ElementsAre(3, 2, 4, 0, 6, 7, 1, 5));
  EXPECT_THAT(values<float>(sort(x)), ElementsAre(-HUGE_VALF, 0, 0, 2, 2, HUGE_VALF, IsNan(), IsNan()));
  EXPECT_THAT(values<int>(sort(table<int>({3, 2}, {5, -1, 3, 0, 4, -2}), 0)), ElementsAre(3, -2, 4, -1, 5, 0));
}

TEST_P(Collectives, Scatters) {
  const Array bins = array({0, 2, -1, 2, 0});
  EXPECT_THAT(values<int>(scatter_add(array({10, 20, 30}), bins, 1)), ElementsAre(12, 20, 33));
  EXPECT_THAT(values<int>(scatter_min(array({10, 20, 30}), bins, array({11, 9, 8, 7, 12}))), ElementsAre(10, 20, 7));
  EXPECT_REFUSED(eval(scatter_max(array({1, 2}), bins, 0), device()),
                 "scatter_max: index 2 is out of range for axis 0 of extent 2");
  EXPECT_REFUSED(scatter_add(bins, bins, 0.5), "float64 cannot be put into int32");
}

TEST_P(Collectives, Compaction) {
  const Array x = table<int>({3, 2}, {1, 0, -3, 4, 5, 0});
  EXPECT_THAT(values<int64_t>(nonzero(x)), ElementsAre(0, 2, 3, 4));
  EXPECT_THAT(values<int>(compact(x, take(x, 0, 1) > 0)), ElementsAre(1, 0, 5, 0));
  EXPECT_THAT(eval(compact(x, take(x, 0, 1) > 9), device()).extents(), ElementsAre(0, 2));
}

WEFT_DEVICE_SUITE(Iterate, all_devices);

TEST_P(Iterate, RunsAnyNumberOfTimesWithOneCompile) {
  const Array weights =
      sort(array<int64_t>({100, 1, 10}));  // It is stored before the loop and read in every iteration.
  const Arrays ends = iterate(Extent(parameter("count", 0)), {iota(3), 0}, [&](const Arrays& carried) {
    return Arrays{sort(carried[0] * 0) + shift(carried[0], 1, 0, Edge::wrap), carried[1] + sum(carried[0] * weights)};
  });
  const Program program({}, {{"ring", ends[0]}, {"total", ends[1]}, {"weights", weights + 0}});
  const Executable loop = compile(Program::load(program.save()), device());
  for (const auto& [count, total] : {std::pair{0, 0}, {1, 210}, {2, 312}, {3000, 333'000}}) {
    const Results results = loop.run({{"count", count}});
    EXPECT_EQ(results["total"].values<int64_t>()[0], total);
    EXPECT_EQ(results["ring"].values<int64_t>()[count % 3], 0);
    EXPECT_THAT(results["weights"].to_vector<int64_t>(), ElementsAre(1, 10, 100));
  }
  EXPECT_REFUSED(loop.run({{"count", -1}}), "iterate: the extent -1 is negative");
}

TEST_P(Iterate, StopsOnItsCondition) {
  const Array x = array({2.0, 9.0});
  const Arrays roots = iterate(
      1000, {x, 0}, [&](const Arrays& c) { return Arrays{(c[0] + x / c[0]) / 2, c[1] + 1}; },
      [](const Arrays& before, const Arrays& after) { return max(abs(after[0] - before[0])) < 1e-12; });
  EXPECT_THAT(values<double>(roots[0]), ElementsAre(::testing::DoubleEq(std::sqrt(2.0)), 3));
  EXPECT_THAT(values<int64_t>(roots[1]), ElementsAre(7));
}

TEST_P(Iterate, NestsAndSwaps) {
  const Arrays outer = iterate(3, {iota(20), 2}, [](const Arrays& o) {
    const Arrays inner = iterate(3, {o[0], o[0] * 0}, [&](const Arrays& i) { return Arrays{i[1] + o[1], i[0]}; });
    return Arrays{inner[0] + inner[1], o[1] * 10};
  });
  EXPECT_THAT(values<int64_t>(outer[0][19]), ElementsAre(19 + 3 * 222));
}

TEST_P(Iterate, ChecksEachIteration) {
  const auto doubled = [](const Arrays& c) { return Arrays{require(c[0] * 2, c[0] < 100, "{} is too large", {c[0]})}; };
  EXPECT_THAT(values<int64_t>(iterate(7, {1}, doubled)[0]), ElementsAre(128));
  EXPECT_REFUSED(eval(iterate(9, {1}, doubled)[0], device()), "128 is too large");
  EXPECT_REFUSED(iterate(1, {iota(3)}, [](const Arrays& c) { return Arrays{c[0] / 2}; }),
                 "iterate: the step turns int64 into float64");
  const auto shrunk = [](const Arrays& c) { return Arrays{nonzero(c[0])}; };
  EXPECT_REFUSED(eval(iterate(1, {iota(3)}, shrunk)[0], device()), "(2 is not 3)");
}

}  // namespace
}  // namespace weft::testing
