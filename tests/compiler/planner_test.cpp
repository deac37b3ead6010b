// The structure of plans. Their values are tested in backends/.
#include "compiler/planner.hpp"

#include <gmock/gmock.h>

#include "compiler/explain.hpp"
#include "compiler/measure.hpp"
#include "frontends/array/lower.hpp"
#include "frontends/array/windows.hpp"
#include "ir/traverse.hpp"
#include "weft/weft.hpp"

namespace weft::compiler {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

struct Planning : ::testing::Test {
  Array x = input("x", DType::float32, {"n"});
  Array image = input("image", DType::float32, {"h", "w"});

  Plan plan(const std::vector<Array>& results, Effort effort = Effort::full) const {
    std::vector<lazy::NamedArray> outputs;
    for (const Array& result : results) outputs.emplace_back("y" + std::to_string(outputs.size()), result);
    return make_plan(lazy::lower(std::array{x, image}, outputs), {effort});
  }

  /// For each kernel, its number of stages.
  std::vector<std::size_t> stages(const std::vector<Array>& results, Effort effort = Effort::full) const {
    std::vector<std::size_t> counts;
    for (const Kernel& kernel : plan(results, effort).kernels) counts.push_back(kernel.stages.size());
    return counts;
  }
};

Array diffuse(const Array& u) {
  return u + shift(u, 1, 0, Edge::clamp) + shift(u, -1, 0, Edge::clamp) + shift(u, 1, 1, Edge::wrap);
}

TEST_F(Planning, ElementwiseWorkAndViewsAreOneLoop) {
  EXPECT_THAT(stages({sqrt(transpose(image) * 2 + 1) - flip(exp(transpose(image)), 0)}), ElementsAre(1));
  EXPECT_THAT(stages({sqrt(x) + 1}, Effort::none), ElementsAre(1, 1));
}

TEST_F(Planning, SumsThatRepeatEachOthersWorkShareALoop) {
  const auto loops = [&](const Array& first, const Array& second) {
    const Plan made = plan({sum(first, 1) / sum(second, 1)});
    return ir::find_all(made.program.graph, made.kernels.back().stages.back().values, ir::Op::loop).size();
  };
  const Array gaps = expand_dims(x, 1) - x;
  EXPECT_EQ(loops(exp(gaps) * gaps, exp(gaps)), 2);  // One over blocks, and one within each.
  EXPECT_EQ(loops(gaps * gaps, gaps), 4);
}

TEST_F(Planning, OutputsOfOneShapeShareAKernel) {
  const Array shared = exp(x);
  EXPECT_THAT(stages({shared, shared + 1, shared * x}), ElementsAre(1));
}

TEST_F(Planning, AReductionTakesInItsSource) { EXPECT_THAT(stages({sum(square(sin(image) - 1))}), ElementsAre(1)); }

TEST_F(Planning, StencilChainsAreStagedWithGrowingHalos) {
  const Plan chained = plan({diffuse(diffuse(diffuse(image)))});
  ASSERT_EQ(chained.kernels.size(), 1);
  ASSERT_EQ(chained.kernels[0].stages.size(), 3);
  EXPECT_THAT(print(chained), HasSubstr("for each tile with a halo of [4, 2]"));
  EXPECT_THAT(print(chained), HasSubstr("reads image[clamp i0 + (-1 to 1), wrap i1 + (-1 to 0)]"));
  EXPECT_THAT(print_dot(chained), HasSubstr("\"image\" -> "));
}

TEST_F(Planning, AHaloTooWideToRecomputeIsStored) {
  const Array costly = exp(image);
  EXPECT_THAT(stages({costly + shift(costly, 500, 0, Edge::zero)}), ElementsAre(1, 1));
}

TEST_F(Planning, WhatIsReadTwiceIsInlinedOnlyIfCheap) {
  const auto differences = [](const Array& y) { return slice(y, 0, 1, {}) - slice(y, 0, {}, -1); };
  EXPECT_THAT(stages({differences(x * 2)}), ElementsAre(1));
  EXPECT_THAT(stages({differences(exp(x))}), ElementsAre(2));
}

TEST_F(Planning, ACostlyOperandOfABroadcastIsComputedOnce) {
  EXPECT_THAT(stages({expand_dims(x, 1) * exp(x)}), ElementsAre(1, 1));
}

TEST_F(Planning, AllPairsAreNeverStored) {
  const Array distances = sqrt(abs(expand_dims(x, 1) - x));
  for (const Plan& each : {plan({sum(distances, 1), argmin(distances, 1)}), plan({sum(distances), max(distances)})}) {
    for (const Kernel& kernel : each.kernels) EXPECT_LT(each.program[kernel.results[0]].shape.size(), 2);
  }
}

TEST_F(Planning, AnOperandThatALoopReadsDownItsColumnsIsTransposedFirst) {
  EXPECT_THAT(stages({sum(expand_dims(image, 1) * image, 2)}), ElementsAre(1, 1));
  EXPECT_THAT(stages({sum(expand_dims(image, 2) * expand_dims(image, 1), 0)}), ElementsAre(1));
}

TEST_F(Planning, TheTwoSidesOfAFilterBankShareAStage) {
  const Array low = correlate(x, array({1.0F, 1.0F}));
  const Array high = correlate(x, array({1.0F, -1.0F}));
  EXPECT_THAT(stages({shift(low, 1, 0, Edge::wrap) * shift(high, 1, 0, Edge::wrap)}), ElementsAre(2));
}

TEST_F(Planning, ALongFoldStaysALoop) {
  const Plan folded = plan({fold(iota(4000, DType::float32), x,
                                 [&](const Array& total, const Array& row) { return total + sqrt(row * x); })});
  EXPECT_LT(code_size(folded.program.graph, folded.kernels.back().stages.back().values), 10);
}

TEST_F(Planning, NoStageOutgrowsTheLimit) {
  Array y = x;
  for (int k = 0; k < 5000; ++k) y = abs(y - k);
  const Plan chained = plan({y});
  EXPECT_EQ(chained.kernels.size(), 1);
  for (const Stage& stage : chained.kernels[0].stages)
    EXPECT_LE(code_size(chained.program.graph, stage.values), max_stage_size);
}

TEST_F(Planning, ATemporaryIsReleasedAfterItsLastReader) {
  const Plan centred = plan({x - median(abs(x))});
  ASSERT_EQ(centred.steps.size(), 3);
  EXPECT_EQ(centred.steps[1].last_uses, centred.kernels[0].results);
}

TEST_F(Planning, ALoopReleasesItsOwnArraysEachTimeAndOthersAfterIt) {
  const Array sorted = sort(x);
  const auto step = [&](const std::vector<Array>& carried) { return std::vector{carried[0] + sorted}; };
  const Plan looped = plan(iterate(9, {x}, step, [](const auto&, const auto& after) { return sum(after[0]) > 5; }));
  const Step& last = looped.steps.back();
  const auto total = std::ranges::find_if(
      looped.kernels, [](const Kernel& kernel) { return std::holds_alternative<ir::Reduce>(kernel.collective); });
  EXPECT_EQ(std::get<Loop>(last.action).body.steps.back().last_uses, total->results);
  EXPECT_EQ(last.last_uses, looped.kernels[0].results);
}

// Of the steps at any depth.
template <class Action>
int count(const std::vector<Step>& steps) {
  int found = 0;
  for (const Step& step : steps) {
    found += std::holds_alternative<Action>(step.action) ? 1 : 0;
    for (const Block& block : blocks_of(step)) found += count<Action>(block.steps);
  }
  return found;
}

class Updates : public ::testing::Test {
 protected:
  Plan plan(const std::vector<Array>& results) const {
    std::vector<lazy::NamedArray> outputs;
    for (const Array& result : results) outputs.emplace_back("y" + std::to_string(outputs.size()), result);
    return make_plan(lazy::lower({&a, 1}, outputs), machine);
  }

  Machine machine{.nests = Nests::device, .multiplies_matrices = true, .fuses_updates = true};

  Array a = input("a", DType::float64, {"n", "n"});
  Extent n = "n";
};

TEST_F(Updates, OnlyAnInputOrAnArrayThatIsStillNeededIsCopied) {
  machine.fuses_updates = false;
  EXPECT_EQ(count<Copy>(plan({update(update(a, {0, 0}, 1), {1, 1}, 2)}).steps), 1);
  EXPECT_EQ(count<Copy>(plan({update(update(a + 1, {0, 0}, 1), {1, 1}, 2)}).steps), 0);
  const Array first = update(a + 1, {0, 0}, 1);
  EXPECT_EQ(count<Copy>(plan({first, update(first, {1, 1}, 2)}).steps), 1);
}

TEST_F(Updates, WhatReadsTheOldArrayComesFirst) {
  const Array old = sort(a);
  const Array swapped = update(update(old, {0, 0}, take(old, 1)), {1, 0}, take(old, 0));
  EXPECT_EQ(count<Copy>(plan({swapped, sum(old)}).steps), 0);
}

TEST_F(Updates, ASweepIsOneNestWithNoCopyAndNoCheck) {
  const Plan sweep = plan({for_loop(1, n - 1, a, [&](const Extent& i, const Array& outer) {
    return for_loop(1, n - 1, outer, [&](const Extent& j, const Array& u) {
      return branch(
          gather(u, {i, j}) > 0, [&] { return update(u, {i, j}, gather(u, {i - 1, j}) + gather(u, {i, j + 1})); },
          [&] { return u; });
    });
  })});
  ASSERT_EQ(sweep.nests.size(), 1);
  EXPECT_EQ(count<Check>(sweep.steps), 0) << print(sweep);
  EXPECT_EQ(count<Copy>(sweep.steps), 2) << "of the input, in each arm of the test for an empty loop\n" << print(sweep);
}

TEST_F(Updates, IndependentIterationsAreAxesOfOneKernel) {
  const auto loops_left = [&](const std::function<Array(const Extent&, const Extent&, const Array&)>& element) {
    return count<Loop>(plan({for_loop(1, n, a, [&](const Extent& i, const Array& outer) {
                         return for_loop(1, n, outer, [&](const Extent& j, const Array& u) {
                           return update(u, {i, j}, element(i, j, u));
                         });
                       })}).steps);
  };
  EXPECT_EQ(loops_left([&](auto& i, auto& j, auto& u) { return gather(u, {i, j}) + gather(a, {j - 1, i}); }), 0);
  EXPECT_EQ(loops_left([&](auto& i, auto& j, auto& u) { return gather(u, {i - 1, j}); }), 2);
  EXPECT_EQ(loops_left([&](auto& i, auto& j, auto& u) { return gather(u, {i, j - 1}); }), 2);
}

TEST_F(Updates, EachUpdateOfIndependentIterationsIsAKernel) {
  const auto loops_left = [&](std::int64_t back) {
    const auto step = [&](const Extent& j, const std::vector<Array>& both) {
      const Array norms = update(both[1], {j}, sum(take(both[0], j - back, 1) * take(a, 0)));
      return std::vector{update(both[0], {0, j}, expand_dims(take(both[0], j, 1) / gather(norms, {j}), 1)), norms};
    };
    return count<Loop>(plan(for_loop_many(1, n, {a, take(a, 0)}, step)).steps);
  };
  EXPECT_EQ(loops_left(0), 0);
  EXPECT_EQ(loops_left(1), 1);
}

TEST_F(Updates, ACheckThatCanFailStays) {
  const auto step = [&](const Extent& i, const Array& u) { return update(u, {i, i}, gather(u, {i, i + 1})); };
  EXPECT_EQ(count<Check>(plan({for_loop(0, n, a, step)}).steps), 1);
}

TEST_F(Updates, ALoopAroundLargeKernelsIsNotANest) {
  const auto whole = [&](const Extent& i, const Array& u) { return update(u * 2, {i, i}, 0); };
  EXPECT_TRUE(plan({for_loop(0, n, a, whole)}).nests.empty());
  const auto field = [&](const Extent& i, const Array& u) { return update(u * 2, {i}, 0); };
  EXPECT_TRUE(plan({for_loop(0, n, sort(take(a, 0)), field)}).nests.empty());
  const auto row = [&](const Extent& i, const Array& u) { return update(u, {i, 0}, take(u, i - 1) * 2); };
  EXPECT_EQ(plan({for_loop(1, n, a, row)}).nests.size(), 1);
}

TEST_F(Updates, ValuesGoStraightIntoTheWindowUnlessTheirOrderCouldMatter) {
  const Array u = sort(a);
  const auto rows = [&](const Array& of, const Extent& first) { return slice(of, 0, first, first + 1); };
  const auto kernels_for = [&](const Extent& row, const Array& values) {
    return plan({update(u, {row, 0}, values)}).kernels;
  };
  const std::vector<Kernel> from_other = kernels_for(0, rows(a, 1) * 2);
  ASSERT_EQ(from_other.size(), 2);
  EXPECT_EQ(from_other[1].writing, Writing::in_place);
  const std::vector<Kernel> from_itself = kernels_for(0, u * 2);
  ASSERT_EQ(from_itself.size(), 2);
  EXPECT_EQ(from_itself[1].writing, Writing::over_its_reads);
  EXPECT_EQ(kernels_for(0, flip(u, 1) * 2).back().writing, Writing::to_new_array);
  EXPECT_EQ(kernels_for(0, flip(take(u, 0), 0) * 2).size(), 3) << "one row is stored, and then copied in";
  EXPECT_EQ(count<Copy>(plan({update(u, {0, 0}, u * 2)}).steps), 0);
}

TEST_F(Updates, AMaskedAssignmentIsASelect) {
  const Array chosen = nonzero(a > 0);
  const Array picked = take(flatten(a), chosen, 0, Edge::zero);
  EXPECT_EQ(plan({lazy::write_at(a, chosen, picked * picked)}).kernels.size(), 1);
  const auto compacts = [&](const Array& values) {
    return print(plan({lazy::write_at(a, chosen, values)})).find("compact") != std::string::npos;
  };
  EXPECT_TRUE(compacts(flip(picked, 0))) << "it reads other positions";
  EXPECT_TRUE(compacts(take(flatten(a), cast(picked, DType::int64)))) << "the data steer a load";
}

using Contractions = Updates;

TEST_F(Contractions, AMatrixProductReadsItsOperandsThroughTransposes) {
  const Plan product = plan({contract("ij,jk->ik", transpose(a), a)});
  ASSERT_EQ(product.kernels.size(), 1);
  EXPECT_THAT(print(product), HasSubstr("= a, a by the labels [2, 0] and [2, 1]"));
}

TEST_F(Contractions, AShallowOneFusesAsALoop) {
  const Array points = reshape(a, {n * n / 3, 3});
  const Plan product = plan({contract("ij,kj->ik", points, points) + 1});
  EXPECT_THAT(print(product), Not(HasSubstr("contract %")));
}

TEST_F(Planning, ARepeatedReductionIsDoneOnce) {
  EXPECT_EQ(plan({image / expand_dims(sum(image * 2, 1), 1) + expand_dims(sum(image * 2, 1), 1)}).kernels.size(), 2);
  EXPECT_EQ(plan({image / expand_dims(sum(image * 2, 1), 1) + expand_dims(sum(image * 3, 1), 1)}).kernels.size(), 3);
}

TEST(Planner, KeepsTheStagesOfAHugeStackSmall) {
  const Array x = input("x", DType::float32, {"n"});
  std::vector<Array> parts;
  for (int k = 0; k < 2000; ++k) parts.push_back(x * k);
  const std::vector<std::pair<std::string, Array>> outputs{{"y", stack(parts)}};
  const Plan plan = make_plan(lazy::lower({&x, 1}, outputs), {});
  std::int64_t stages = 0;
  for (const Kernel& kernel : plan.kernels) {
    for (const Stage& stage : kernel.stages) EXPECT_LE(code_size(plan.program.graph, stage.values), max_stage_size);
    stages += std::ssize(kernel.stages);
  }
  EXPECT_LT(stages, 100);
}

TEST_F(Planning, AStridedOperandIsPackedOnlyIfALoopRereadsIt) {
  const Array b = strided(x, {image.extent(1), image.extent(0)}, {Extent(parameter("leading", std::int64_t{1})), 1});
  EXPECT_EQ(plan({b - take(b, 0)}).kernels.size(), 1);
  EXPECT_EQ(plan({sum(expand_dims(image, 2) * b, 1)}).kernels.size(), 2);
}

}  // namespace
}  // namespace weft::compiler
