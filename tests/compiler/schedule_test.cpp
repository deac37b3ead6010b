// What the cost model chooses. That no choice changes a result is tested in backends/.
#include <gmock/gmock.h>

#include "compiler/explain.hpp"
#include "compiler/planner.hpp"
#include "compiler/schedule/find_bands.hpp"
#include "frontends/array/lower.hpp"
#include "weft/weft.hpp"

namespace weft::compiler {
namespace {

struct Scheduling : ::testing::Test {
  Array x = input("x", DType::float32, {"h", "w"});
  Processor processor{.vector_bits = 512, .vector_registers = 32};

  Plan plan_of(const Array& result) const {
    const std::vector<lazy::NamedArray> outputs{{"y", result}};
    return make_plan(lazy::lower({&x, 1}, outputs), {.processor = processor});
  }
  KernelSchedule last_of(const Array& result) const { return plan_of(result).schedule.kernels.back(); }

  Array softmax(int axis) const {
    const Array e = exp(x - expand_dims(max(x, axis), axis));
    return e / expand_dims(sum(e, axis), axis);
  }
};

TEST_F(Scheduling, LanesFollowTheWidthAndTheType) {
  EXPECT_EQ(last_of(x * 2).layouts[0].lanes, 16);
  EXPECT_EQ(last_of(coordinate(x.shape(), 1, DType::int64) * 2).layouts[0].lanes, 8);
  processor.vector_bits = 128;
  EXPECT_EQ(last_of(x * 2).layouts[0].lanes, 4);
  EXPECT_EQ(last_of(x * 2).layouts[0].lane_axis, 1);
}

TEST_F(Scheduling, AStencilTallerThanTheCachesWaysTakesWholeLines) {
  const Array tall = correlate(x, array({1.F, 2.F, 3.F, 4.F, 5.F, 6.F, 7.F, 8.F, 9.F}), {.axis = 0});
  processor = {.vector_bits = 256, .first_cache_ways = 8};
  EXPECT_EQ(last_of(tall).layouts[0].vectors, 2);
  EXPECT_TRUE(last_of(tall).tiles.column_major);
  processor.first_cache_ways = 12;
  EXPECT_EQ(last_of(tall).layouts[0].vectors, 1);
}

TEST_F(Scheduling, TilesFollowTheCaches) {
  const std::int64_t usual = last_of(x * 2).tiles.elements;
  processor.second_cache = 256 << 10;
  EXPECT_EQ(last_of(x * 2).tiles.elements, usual / 2);
  EXPECT_EQ(last_of(max(x * 2)).tiles.outflow, Outflow::to_cache);
  EXPECT_EQ(last_of(sum(x * 2, 1)).tiles.outflow, Outflow::to_totals);
  EXPECT_TRUE(last_of(transpose(x)).tiles.is_transposed);
}

TEST_F(Scheduling, AResultMayReplaceOnlyWhatItReadsElementByElement) {
  EXPECT_EQ(last_of(x * x + 1).overwritable.size(), 1);
  EXPECT_TRUE(last_of(x + flip(x, 1)).overwritable.empty());
  EXPECT_TRUE(last_of(x + shift(x, 1, 0, Edge::clamp)).overwritable.empty());
  EXPECT_TRUE(last_of(cast(x, DType::float64)).overwritable.empty());
}

TEST_F(Scheduling, ASoftmaxOfRowsIsOneBandThatStoresOnlyItsResult) {
  const Plan plan = plan_of(softmax(1));
  const Band band = plan.schedule.kernels[0].band.value_or(Band());
  EXPECT_EQ(band.kernels, plan.kernels.size());
  EXPECT_EQ(band.contracted.size(), plan.kernels.size() - 1);
  EXPECT_THAT(print(plan), ::testing::HasSubstr("the next 4 run together, in bands of 393216 bytes along [h]"));
  EXPECT_FALSE(plan_of(softmax(0)).schedule.kernels[0].band);
}

TEST_F(Scheduling, ABandEndsWhereAKernelReadsOtherRows) {
  const Array centred = x - expand_dims(mean(x, 1), 1);
  const Plan plan = plan_of(x * expand_dims(flip(max(centred, 1), 0), 1));
  EXPECT_EQ(plan.schedule.kernels[0].band.value_or(Band()).kernels, plan.kernels.size() - 1);
}

TEST_F(Scheduling, BandsAreForManyRowsThatFitInTheCache) {
  const Plan plan = plan_of(softmax(1));
  const auto rows_for = [&](std::int64_t height, std::int64_t width) {
    const ir::Frame frame{.arrays = std::vector(plan.program.arrays.size(), ir::StoredArray{nullptr, {height, width}})};
    return rows_per_band(plan.program, plan.schedule.kernels[0].band.value_or(Band()), frame);
  };
  EXPECT_EQ(rows_for(10'000, 1000), 32);
  EXPECT_EQ(rows_for(10, 1000), 0);
  EXPECT_EQ(rows_for(10, 1'000'000), 0);
}

}  // namespace
}  // namespace weft::compiler
