// Arrays of many tiles: halos, padded borders, wrapped regions and threads.
#include <numeric>

#include "support/buffers.hpp"
#include "support/devices.hpp"

namespace weft::testing {
namespace {

WEFT_DEVICE_SUITE(Tiles, optimising_devices);

constexpr std::array edges{Edge::clamp, Edge::wrap, Edge::mirror, Edge::zero};

Array noise(const Extents& extents, DType type = DType::float32) {
  std::mt19937 random(1);
  return array(random_buffer(type, extents, random));
}

::testing::AssertionResult agrees(const Array& x, const Device& device) {
  return same_bits(eval(x, device), eval(x, Device("reference")));
}

TEST_P(Tiles, ChainedStencilsWithMixedEdgeRules) {
  for (std::size_t first = 0; first < edges.size(); ++first) {
    Array u = noise({150, 2300});
    for (std::size_t step = 0; step < 3; ++step) {
      const Edge edge = edges.at((first + step * step) % edges.size());
      u = shift(u, 2, 0, edge) - shift(u, -1, 0, edge) + shift(u, 3, 1, edge) * shift(u, -5, 1, edge);
    }
    EXPECT_TRUE(agrees(u, device())) << first;
  }
}

TEST_P(Tiles, LongDilatedFiltersOnAVector) {
  for (const Edge edge : edges) {
    Array x = noise({100'003});
    for (const int dilation : {1, 100, 700})
      x = correlate(x, array({1.0F, -2.0F, 0.5F}), {.edge = edge, .dilation = dilation, .centre = 0});
    EXPECT_TRUE(agrees(x, device()));
  }
}

TEST_P(Tiles, VolumesAndChannels) {
  const Array weights = array({0.25F, 0.5F, 0.25F});
  for (const Extents& extents : {Extents{40, 50, 130}, Extents{70, 900, 3}}) {
    Array x = noise(extents, DType::uint8);
    for (const int axis : {0, 1, 2, 0}) x = correlate(x, weights, {.axis = axis, .edge = edges.at(axis)});
    EXPECT_TRUE(agrees(x, device()));
  }
}

TEST_P(Tiles, ReductionsOfStagedStencils) {
  const Array x = shift(noise({300, 1100}, DType::int32) * 3, 1, 0, Edge::wrap);
  const Array y = x + shift(x, 7, 1, Edge::mirror);
  for (const Array& reduced : {sum(y), sum(y, 0), max(y, 1), argmax(y), argmin(y, 0), argmin(y, 1)})
    EXPECT_TRUE(agrees(reduced, device()));
}

TEST_P(Tiles, AllPairsReductions) {
  const Array points = noise({203, 3});
  const Array centres = noise({300, 3}) * 0.5;
  const Array distances = sum(square(expand_dims(points, 1) - centres), 2);
  EXPECT_TRUE(agrees(argmin(distances, 1), device()));
  EXPECT_TRUE(agrees(min(distances, 0), device()));
  const Array a = noise({37, 300}, DType::int32);
  const Array b = noise({300, 83}, DType::int32);
  EXPECT_TRUE(agrees(sum(cast(expand_dims(a, 2) * b, DType::float32), 1), device()));
}

TEST_P(Tiles, AllPairsOverRowsOfARunTimeLength) {
  const Array points = cast(noise({203, 40}, DType::int8), DType::float32);
  const Array spoilt = where(coordinate({70, 40}, 0) % 30 == 29 && slice(points, 0, 0, 70) > 20, std::nan(""),
                             slice(points, 0, 100, 170));
  for (const Array& centres : {slice(points, 0, 0, 70), spoilt}) {
    EXPECT_TRUE(agrees(argmin(sum(square(expand_dims(points, 1) - centres), 2), 1), device()));
    EXPECT_TRUE(agrees(sum(expand_dims(points, 1) * centres, 2), device()));
  }
}

TEST_P(Tiles, MediansOfLongRows) {
  const Array ties = noise({300'001});
  const Array distinct = ties + iota(300'001, DType::float32) * 1e-6;
  const Array spoilt = where(iota(300'001) == 299'999, std::nan(""), ties);
  for (const Array& x : {ties, distinct, spoilt, maximum(ties, 3), slice(distinct, 0, 1, {}), iota(70'000)})
    EXPECT_TRUE(agrees(median(x) + 0, device()));
  EXPECT_TRUE(agrees(median(reshape(slice(distinct, 0, 1, {}), {30, -1}), 1), device()));
}

TEST_P(Tiles, SortsAndMediansOfShortRows) {
  for (const std::int64_t length : {2, 9, 33, 127}) {
    const Array whole = noise({45, length}, DType::int32);
    const Array is_late = coordinate({45, length}, 0, DType::int32) > 20;
    const Array x = where(is_late && whole == 7, std::nan(""), where(is_late, whole / 3 * 0.0, noise({45, length})));
    for (const Array& result : {sort(x), sort(whole), median(x, 1) + 0})
      EXPECT_TRUE(agrees(result, device())) << length;
  }
}

TEST_P(Tiles, SortsOfClusteredKeys) {
  const Array place = iota(200'003, DType::int64);
  const Array scattered = place * 2'654'435'761 % 1'000'003;
  const Array clustered = where(place % 1000 == 0, scattered << 40, where(place % 3 == 0, 5, -scattered % 3000));
  const Array wide =
      exp(cast(scattered % 160 - 80, DType::float32)) * (place % 3 - 1) + cast(clustered, DType::float64);
  for (const Array& x : {clustered, wide, cast(scattered, DType::uint8), reshape(slice(wide, 0, 0, 6000), {-1, 200})}) {
    EXPECT_TRUE(agrees(sort(x), device()));
    EXPECT_TRUE(agrees(argsort(x), device()));
  }
}

TEST_P(Tiles, CollectivesOverManyBlocks) {
  const Array whole = noise({300'001}, DType::int32);
  const Array x = where(whole == 7, std::nan(""), where(whole == 8, -0.0, noise({300'001}) * (whole & 1)));
  for (const Array& result :
       {cumulative_sum(whole), sliding_mean(whole, 100'000), sort(x), argsort(x), argsort(whole * 1'000'003),
        nonzero(whole > 3), scatter_add(zeros({51}, DType::int32), whole, whole),
        scatter_max(iota(100'000), whole * 999, iota(300'001) % 77'777)}) {
    EXPECT_TRUE(agrees(result, device()));
  }
}

TEST_P(Tiles, ThreadsDoNotChangeTheBits) {
  const Array x = sin(noise({700, 3000}));
  for (const Array& result :
       {sum(x), sum(x, 0), mean(cast(x, DType::float64) / 3, 1), median(x), cumulative_sum(flatten(x)),
        scatter_add(zeros({9}, DType::float32), cast(8 * x, DType::int8), x)}) {
    EXPECT_TRUE(same_bits(eval(result, open(1)), eval(result, open(2))));
  }
}

// Results this large are written past the caches where they are aligned, and through them where they are not.
TEST_P(Tiles, LargeResultsAtAnyAlignment) {
  constexpr std::int32_t count = 7'000'003;
  const Executable ramp = compile(Program({}, {{"ramp", iota(count, DType::int32)}}), device());
  std::vector<std::int32_t> wanted(count);
  std::iota(wanted.begin(), wanted.end(), 0);
  const Buffer memory(DType::int32, {count + 1});
  for (const std::size_t offset : {0, 1}) {
    std::span<std::int32_t> target = memory.mutable_values<std::int32_t>().subspan(offset, count);
    ramp.run({{"ramp", target}});
    EXPECT_TRUE(std::ranges::equal(target, wanted));
  }
}

}  // namespace
}  // namespace weft::testing
