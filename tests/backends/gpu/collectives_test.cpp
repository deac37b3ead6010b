// The collective operations at the sizes where a GPU changes its method.
#include "support/buffers.hpp"
#include "support/devices.hpp"

namespace weft::testing {
namespace {

WEFT_DEVICE_SUITE(GpuCollectives, gpu_devices);

using enum DType;

// One program on matrices of each shape. With a tolerance, it is of the largest element.
void expect_agreement(const Device& device, DType type, const std::vector<Extents>& shapes,
                      const std::function<std::vector<Array>(const Array&)>& compute, double special_rate,
                      double tolerance = 0) {
  const Array x = input("x", type, {"n", "m"});
  std::vector<std::pair<std::string, Array>> outputs;
  for (const Array& result : compute(x)) outputs.emplace_back("result " + std::to_string(outputs.size()), result);
  const Executable ours = compile(Program({x}, outputs), device);
  const Executable host = compile(Program({x}, outputs), Device("cpu"));
  std::mt19937 random(1);
  for (const Extents& shape : shapes) {
    const Buffer elements = random_buffer(type, shape, random, special_rate);
    const Results got = ours.run({{"x", elements}});
    for (const auto& [name, wanted] : host.run({{"x", elements}}).outputs) {
      SCOPED_TRACE(name + " of " + format_extents(shape));
      if (tolerance == 0) {
        EXPECT_TRUE(same_bits(got[name], wanted));
      } else {
        const Array error = max(abs(array(got[name]) - array(wanted))) / max(abs(array(wanted)));
        EXPECT_LE(eval(cast(error, float64), Device("reference")).values<double>()[0], tolerance);
      }
    }
  }
}

TEST_P(GpuCollectives, StreamsOfEveryLength) {
  const auto compute = [](const Array& x) { return std::vector{x * x[0][0] + 1, x > 0, cast(x, float64)}; };
  expect_agreement(device(), float32, {{1, 1}, {1, 3}, {2, 2}, {5, 205}, {32, 64}}, compute, 0.1);
}

TEST_P(GpuCollectives, ScansOfLongAndShortLines) {
  const auto compute = [](const Array& x) {
    return std::vector{cumulative_sum(x / 3), cumulative_sum(x / 3, 0), sliding_max(x, 3000), nonzero(x > 2)};
  };
  expect_agreement(device(), float32, {{3, 512}, {3, 513}, {2, 2049}, {1, 40'001}, {4500, 2}}, compute, 0);
}

TEST_P(GpuCollectives, SortsAreStable) {
  const auto compute = [](const Array& x) { return std::vector{sort(x), argsort(x)}; };
  expect_agreement(device(), float32, {{3, 16}, {2, 2048}, {2, 2049}, {1, 9001}}, compute, 0.3);
}

TEST_P(GpuCollectives, ScattersIntoFewAndManyBins) {
  const auto compute = [](const Array& x) {
    const Array base = cast(x[0], int64);
    const Array bins = (coordinate(x.shape(), 1) * 7 + coordinate(x.shape(), 0)) % x.extent(1) >> 1;
    return std::vector{scatter_add(base, bins, cast(bins, int64) * -999'999'937), scatter_min(x[0], bins, x),
                       scatter_max(base, bins, -bins), update_at(x[0], {bins}, x)};
  };
  expect_agreement(device(), float32, {{700, 9}, {2, 2049}}, compute, 0.001);
}

TEST_P(GpuCollectives, FourierTransformsOfOneAndSeveralPasses) {
  const auto compute = [](const Array& x) { return std::vector{fft(x), ifft(x)}; };
  expect_agreement(device(), float32,
                   {{3, 1}, {300, 8}, {3, 2048}, {3, 4096}, {2, 31 * 29 * 6}, {1, 1 << 17}, {2, 1031}}, compute, 0,
                   2e-6);
}

TEST_P(GpuCollectives, MatrixProductsInEveryLayout) {
  const auto compute = [](const Array& x) {
    const Array cube = expand_dims(x, 1) + expand_dims(cast(iota(3), float32), 1);
    return std::vector{contract("ik,jk->ij", x, x + 1), contract("ki,kj->ji", x, x + 1),
                       contract("ibk,jbk->bij", cube, cube + 1), contract("ibk,jbk->ij", cube, cube + 1),
                       contract("ibk,jk->ijb", cube, x)};
  };
  expect_agreement(device(), float32, {{1, 1}, {65, 17}, {20, 300}}, compute, 0, 2e-6);
}

// A thread that meets a subnormal distance must run its batch again.
TEST_P(GpuCollectives, AllPairsAtTinyDistances) {
  const auto compute = [](const Array& x) {
    const Array points = x[0] * 1e-20;
    return std::vector{fold(points, points * 0, [&](const Array& total, const Array& other) {
      const Array apart = square(points - other);
      return where(apart == 0, total, total + rsqrt(apart));
    })};
  };
  expect_agreement(device(), float32, {{1, 300}}, compute, 0, 2e-5);
}

}  // namespace
}  // namespace weft::testing
