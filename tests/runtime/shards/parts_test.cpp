// The parts of a sharded run that need no other rank.
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "api/handles.hpp"
#include "runtime/loop_hook.hpp"
#include "runtime/ranges/subtrees.hpp"
#include "runtime/shards/explain.hpp"
#include "runtime/shards/rebalancer.hpp"
#include "weft/weft.hpp"

namespace weft::runtime {
namespace {

using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using Names = std::vector<std::string>;

TEST(Resources, GiveEachCoreToOneRank) {
  const std::vector<RankBinding> ranks{
      {"a", {0, 1, 2, 3, 4}}, {"a", {0, 1, 2, 3, 4}}, {"b", {0, 1}, "0"}, {"b", {2}, "1"}, {"c", {0}}, {"c", {0}}};
  EXPECT_THAT(assign_resources(ranks),
              ElementsAre(RankResources{3, 0, 2, 2}, RankResources{2, 1, 2, 2}, RankResources{2, 0, 1, 2},
                          RankResources{1, 0, 1, 2}, RankResources{1, 0, 2, 2}, RankResources{1, 1, 2, 2}));
}

TEST(Resources, GiveEachGpuToOneRank) {
  const Names installed{"cpu", "cuda:0", "cuda:1"};
  EXPECT_EQ(devices_at({1, 0, 2}, Names{"cuda"}, installed), Names{"cuda:0"});
  EXPECT_EQ(devices_at({1, 1, 2}, Names{"cuda"}, installed), Names{"cuda:1"});
  EXPECT_EQ(devices_at({1, 1, 3}, installed, installed), (Names{"cpu", "cuda:1"}));
  EXPECT_EQ(devices_at({1, 2, 3}, installed, installed), Names{"cpu"});
  EXPECT_EQ(devices_at({1, 2, 3}, Names{"cuda"}, installed), Names{"cuda:0"});
  EXPECT_EQ(devices_at({1, 0, 1}, installed, {}), installed);
}

TEST(Boxes, AreCutIntoTheLongestStretches) {
  std::vector<std::array<std::int64_t, 3>> seen;
  const auto note = [&](std::int64_t a, std::int64_t b, std::int64_t count) { seen.push_back({a, b, count}); };
  const Box whole{{0, 4}, {0, 3}, {0, 5}};
  const Box part{{1, 3}, {1, 3}, {0, 5}};
  for_each_stretch(part, part, whole, note);
  EXPECT_THAT(seen, ElementsAre(std::array<std::int64_t, 3>{0, 20, 10}, std::array<std::int64_t, 3>{10, 35, 10}));
  EXPECT_FALSE(is_contiguous_in(whole, part));
  EXPECT_TRUE(is_contiguous_in(whole, {{2, 3}, {1, 3}, {0, 5}}));
  EXPECT_THAT(difference(whole, part),
              ElementsAre(Box{{0, 1}, {0, 3}, {0, 5}}, Box{{3, 4}, {0, 3}, {0, 5}}, Box{{1, 3}, {0, 1}, {0, 5}}));
}

TEST(Checksums, DoNotDependOnTheCuts) {
  std::vector<std::int16_t> elements{1, 2, 3, 4, 5, 6};
  const auto of = [&](const std::vector<std::int16_t>& part, const Box& box) {
    return checksum_of(Buffer::view(part), box, {2, 3});
  };
  const std::uint64_t whole = of(elements, {{0, 2}, {0, 3}});
  EXPECT_EQ(of({1, 4}, {{0, 2}, {0, 1}}) + of({2, 3, 5, 6}, {{0, 2}, {1, 3}}), whole);
  std::swap(elements[0], elements[5]);
  EXPECT_NE(of(elements, {{0, 2}, {0, 3}}), whole);
}

TEST(Subtrees, JoinAlikeHoweverTheRanksAreGrouped) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const std::int64_t count = 1 + random() % 70;
    std::vector<ir::Bits> leaves(count);
    for (ir::Bits& leaf : leaves)
      leaf = ir::to_bits(std::ldexp(static_cast<double>(random()) / 7, static_cast<int>(random() % 40)));
    const auto joined = [&](std::int64_t begin, std::int64_t end) {
      SubtreeJoiner joiner(ir::Reduction::sum, DType::float64, 1);
      for (std::int64_t k = begin; k < end; ++k) joiner.add({k, k + 1}, {&leaves[k], 1});
      return joiner;
    };
    SubtreeJoiner all = joined(0, 0);
    for (std::int64_t begin = 0, end = 0; begin < count; begin = end) {
      end = std::min<std::int64_t>(begin + random() % 30, count);
      std::vector<ir::Bits> words(SubtreeJoiner::words_for(12, 1));
      joined(begin, end).store(words);
      all.add_stored(words);
    }
    EXPECT_EQ(all.total()[0], joined(0, count).total()[0]);
  }
}

std::vector<int> counts_of(const Grid& grid) {
  std::vector<int> counts(grid.extents.size(), 1);
  for (const Grid::Axis& axis : grid.axes) counts[axis.number] = axis.count();
  return counts;
}

TEST(Partitioners, TakeSlabsForFewRanksAndTwoAxesForMany) {
  const std::vector<SplitChoice> all{{0}, {1}, {2}};
  EXPECT_THAT(counts_of(Partitioner(4, 0.8).grid_for({512, 512, 512}, all)), ElementsAre(4, 1, 1));
  EXPECT_THAT(counts_of(Partitioner(1024, 0.8).grid_for({5120, 5120, 5120}, all)), ElementsAre(32, 32, 1));
  EXPECT_THAT(counts_of(Partitioner(1024, 0).grid_for({5120, 5120, 5120}, all)), ElementsAre(1024, 1, 1));
  EXPECT_THAT(counts_of(Partitioner(16, 0).grid_for({17, 4000, 10}, all)), ElementsAre(1, 16, 1));
}

TEST(Partitioners, DivideAFieldAndItsInsideAlike) {
  const std::vector<SplitChoice> both{{0}, {1}};
  Partitioner partitioner(16, 0);
  EXPECT_THAT(counts_of(partitioner.grid_for({54, 400}, both)), ElementsAre(16, 1));
  EXPECT_THAT(counts_of(partitioner.grid_for({49, 398}, both)), ElementsAre(16, 1));
  EXPECT_THAT(counts_of(Partitioner(16, 0).grid_for({49, 398}, both)), ElementsAre(1, 16));
}

TEST(Partitioners, FollowTheSharesInWholeGranules) {
  Partitioner partitioner(3, 0);
  partitioner.set_shares({0.5, 0.1, 0.4});
  EXPECT_THAT(partitioner.grid_for({1000, 9}, std::vector<SplitChoice>{{0}}).axes[0].bounds,
              ElementsAre(0, 500, 600, 1000));
  EXPECT_THAT(partitioner.grid_for({1000, 9}, std::vector<SplitChoice>{{0, 64}}).axes[0].bounds,
              ElementsAre(0, 512, 576, 1000));
}

TEST(Shares, StayWithinEachRanksMemory) {
  EXPECT_THAT(shares_within({8, 1, 1}, std::array{0.5, 1.0, 1.0}),
              ElementsAre(DoubleNear(0.5, 1e-3), DoubleNear(0.25, 1e-3), DoubleNear(0.25, 1e-3)));
}

std::string sharding_of(const Array& x, const Array& y, const Extents& extents, int ranks) {
  const std::string text =
      explain(api::Handles::of(Program({x}, {{"y", y}})), {ranks}, {{"x", placeholder(x.dtype(), extents)}});
  return text.substr(text.rfind("\non "));
}

TEST(Sharding, SendsOnlyHalosAndTotalsInALoop) {
  const Array x = input("x", DType::float32, {Extent("n"), Extent("m")});
  const Array y = iterate(10, {x}, [](const std::vector<Array>& u) {
    const Array v = shift(u[0], 1, 0, Edge::wrap) + shift(u[0], -1, 0, Edge::wrap);
    return std::vector{v / sum(v)};
  })[0];
  EXPECT_THAT(sharding_of(x, y, {4096, 1024}, 8),
              AllOf(HasSubstr("x is split in 8 on axis 0 of [4096, 1024]"), HasSubstr("halo exchange of %"),
                    HasSubstr(": 8.0 KiB\n"), HasSubstr("all-reduce"), Not(HasSubstr("all-gather"))));
}

TEST(Sharding, NamesEachCollective) {
  const Array x = input("x", DType::float32, {Extent("n"), Extent("n")});
  EXPECT_THAT(sharding_of(x, x + transpose(x), {1024, 1024}, 4), HasSubstr("all-to-all of x: 768.0 KiB"));
  EXPECT_THAT(sharding_of(x, contract("ij,jk->ik", x, x), {1024, 1024}, 4), HasSubstr("all-gather of x: 4.0 MiB"));
  EXPECT_THAT(sharding_of(x, x * 2, {20, 20}, 4), HasSubstr("kernel 0 is replicated"));
  const Array row = input("x", DType::float32, {Extent("n")});
  EXPECT_THAT(sharding_of(row, sort(row), {1 << 20}, 4), HasSubstr("and all-to-all: 1.0 MiB"));
  EXPECT_THAT(sharding_of(row, cumulative_sum(row), {1 << 20}, 4), HasSubstr("exclusive scan"));
  EXPECT_THAT(sharding_of(row, take(row, cast(slice(row, 0, 0, 100), DType::int64)), {1 << 20}, 4),
              AllOf(HasSubstr("look-up on the ranks that have the elements"), Not(HasSubstr("4.0 MiB"))));
}

}  // namespace
}  // namespace weft::runtime
