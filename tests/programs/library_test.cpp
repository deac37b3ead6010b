// The standard programs against their definitions, written as plain loops in double.
#include <algorithm>
#include <numbers>
#include <numeric>

#include "ir/edges.hpp"
#include "programs/daubechies.hpp"
#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;
using Numbers = std::vector<double>;

WEFT_DEVICE_SUITE(Library, all_devices);

Buffer noise(const Extents& extents, DType type = DType::float64) {
  std::mt19937 random(1);
  return random_buffer(type, extents, random);
}

Numbers plain_blur(const Numbers& image, int height, int width, double sigma, int radius, Edge edge) {
  Numbers blurred;
  for (int at = 0; at < height * width; ++at) {
    double total = 0;
    double weights = 0;
    for (int dy = -radius; dy <= radius; ++dy) {
      for (int dx = -radius; dx <= radius; ++dx) {
        const auto y = ir::resolve_edge(edge, at / width + dy, height);
        const auto x = ir::resolve_edge(edge, at % width + dx, width);
        const double weight = std::exp(-(dx * dx + dy * dy) / (2 * sigma * sigma));
        weights += weight;
        if (y && x) total += weight * image[*y * width + *x];
      }
    }
    blurred.push_back(total / weights);
  }
  return blurred;
}

TEST_P(Library, Blur) {
  const Buffer image = noise({19, 45});
  for (const auto& [edge, radius] :
       {std::pair{Edge::clamp, 3}, {Edge::wrap, 25}, {Edge::mirror, 40}, {Edge::zero, 5}}) {
    EXPECT_THAT(values<double>(library::blur(array(image), 9.5, radius, edge)),
                Pointwise(DoubleNear(1e-12), plain_blur(image.to_vector<double>(), 19, 45, 9.5, radius, edge)));
  }
}

TEST_P(Library, BlurRoundsAnIntegerImageOnce) {
  const Array image = array(noise({20, 30, 3}, DType::uint8));
  const Numbers green = plain_blur(values<double>(cast(take(image, 1, 2), DType::float64)), 20, 30, 2, 8, Edge::clamp);
  const Array blurred = library::blur(image, 2, 8);
  EXPECT_EQ(blurred.dtype(), DType::uint8);
  EXPECT_THAT(values<double>(cast(take(blurred, 1, 2), DType::float64)), Pointwise(DoubleNear(0.501), green));
}

TEST_P(Library, ChargeMapLeavesOutAnAtomOnAPoint) {
  std::vector<float> atoms = noise({300, 4}, DType::float32).to_vector<float>();
  std::ranges::copy(std::array{0.5F, 1.0F, 2.0F}, atoms.begin() + 280L * 4);
  for (const auto& [nx, ny, nz] : {std::array{3, 21, 70}, {18, 150, 1}}) {
    Numbers wanted(static_cast<std::size_t>(nx) * ny * nz);
    for (int at = 0; at < nx * ny * nz; ++at) {
      const std::array index{at / (ny * nz), at / nz % ny, at % nz};
      for (std::size_t k = 0; k < atoms.size(); k += 4) {
        const double r =
            std::hypot(0.5 * index[0] - atoms[k], 0.5 * index[1] - 1 - atoms[k + 1], 0.5 * index[2] + 2 - atoms[k + 2]);
        if (r > 0) wanted[at] += atoms[k + 3] / r;
      }
    }
    const Array map = library::charge_map(table({300, 4}, atoms), array({0.0, -1.0, 2.0}), {nx, ny, nz}, 0.5);
    EXPECT_THAT(values<double>(cast(map, DType::float64)), Pointwise(DoubleNear(2e-4), wanted));
  }
}

TEST(Wavelets, AreOrthonormalWithVanishingMoments) {
  for (int order = 1; order <= 10; ++order) {
    const std::span<const double> h = library::daubechies_filter("db" + std::to_string(order));
    EXPECT_NEAR(std::accumulate(h.begin(), h.end(), 0.0), std::numbers::sqrt2, 1e-15);
    for (int k = 0; k < order; ++k) {
      EXPECT_NEAR(std::inner_product(h.begin() + 2L * k, h.end(), h.begin(), 0.0), k == 0 ? 1 : 0, 1e-15);
      double moment = 0;
      for (int tap = 0; tap < 2 * order; ++tap)
        moment += (tap % 2 == 0 ? 1 : -1) * h[tap] * std::pow(0.5 * tap / order, k);
      EXPECT_NEAR(moment, 0, 1e-15);
    }
  }
}

TEST_P(Library, DenoiseAtOneHaarLevel) {
  // The details are (x[i] - x[i + 1]) / sqrt(2), and half of what is cut from one goes back to each of its two
  // elements.
  const Numbers x{1, 2, 1, 2, 1, 51, 1, 2};
  EXPECT_THAT(values<double>(library::denoise(array(x), {.wavelet = "haar", .levels = 1})),
              Pointwise(DoubleNear(1e-12), Numbers{1.5, 1.5, 1.5, 1.5, 1.25, 51, 1.25, 1.5}));
  const double shrunk = 3.6 / 0.6745 / 2;
  EXPECT_NEAR(values<double>(library::denoise(array(x), {.wavelet = "haar", .levels = 1, .soft = true}))[5],
              51 - shrunk, 1e-12);
}

TEST_P(Library, DenoiseReconstructsWhatItDoesNotCut) {
  for (const int length : {0, 1, 7, 3001}) {
    const Buffer x = noise({length});
    EXPECT_THAT(values<double>(library::denoise(array(x), {.levels = 4, .threshold = 0})),
                Pointwise(DoubleNear(1e-12), x.to_vector<double>()));
  }
}

TEST_P(Library, DenoiseSpeaksOfSignalsThatItCannotJudge) {
  const Array x = input("x", DType::float32, {"n"});
  const Executable denoise = compile(Program({x}, {{"y", library::denoise(x, {.levels = 2})}}), device());
  std::vector<float> sparse(100);
  sparse[40] = 7;
  const Results results = denoise.run({{"x", sparse}});
  EXPECT_EQ(results["y"].to_vector<float>(), sparse);
  EXPECT_THAT(results.warnings, ::testing::ElementsAre(::testing::HasSubstr("nothing was removed")));
  for (const float spoilt : {std::nanf(""), HUGE_VALF}) {
    sparse[3] = spoilt;
    EXPECT_REFUSED(denoise.run({{"x", sparse}}), "NaN or infinite");
  }
  EXPECT_REFUSED(library::denoise(x, {.wavelet = "db11"}), "unknown wavelet 'db11'");
}

// Two bodies of mass 1/2, at distance 1, on an ellipse.
struct Orbit {
  Numbers end;

  Orbit(int steps, double duration, const Device& device) {
    const Array bodies = table<double>({2, 7}, {0.5, 0, 0, 0, 0.4, 0, 0.5, -0.5, 0, 0, 0, -0.4, 0, 0.5});
    end = eval(library::nbody(bodies, steps, duration / std::max(steps, 1), 0), device).to_vector<double>();
  }

  double energy() const {
    return (end[3] * end[3] + end[4] * end[4]) / 2 - 0.25 / std::hypot(end[0] - end[7], end[1] - end[8]);
  }
  double distance_to(const Orbit& other) const { return std::hypot(end[0] - other.end[0], end[1] - other.end[1]); }
};

TEST_P(Library, AnOrbitKeepsItsEnergyAndConvergesAtSecondOrder) {
  EXPECT_DOUBLE_EQ(Orbit(0, 0, device()).energy(), -0.17);
  EXPECT_NEAR(Orbit(10'000, 40, device()).energy(), -0.17, 1e-5);
  const Orbit exact(10'000, 2, device());
  EXPECT_NEAR(Orbit(100, 2, device()).distance_to(exact) / Orbit(200, 2, device()).distance_to(exact), 4, 0.05);
}

TEST_P(Library, AHeavyBodyDoesNotPullItself) {
  const std::vector<float> alone{1, 2, 3, 0, 0, 0, 1e36F};
  for (const double softening : {0.0, 1e-15, 0.01})
    EXPECT_EQ(values<float>(library::nbody(table({1, 7}, alone), 2, 1, softening)), alone);
}

TEST_P(Library, PriceIsNearBlackScholes) {
  const std::vector<float> prices = values<float>(library::price({.strike = 105.0}, 3, 40'003, 1));
  EXPECT_NEAR(prices[0], 8.0214, 4 * prices[2]);
  EXPECT_NEAR(prices[1], 7.9004, 4 * prices[3]);
  EXPECT_NEAR(prices[2], 13.2 / 200, 0.003);
}

TEST_P(Library, PriceWithoutVolatilityIsExact) {
  double mean = 0;
  for (int step = 1; step <= 6; ++step) mean += 100 * std::exp(0.05 * step / 6) / 6;
  const Numbers wanted{std::exp(-0.05) * (mean - 90), 0, 0, 0};
  const Array prices = library::price({.asian = true, .strike = 90.0, .volatility = 0.0}, 6, 50, 0);
  EXPECT_THAT(values<double>(cast(prices, DType::float64)), Pointwise(DoubleNear(1e-4), wanted));
}

}  // namespace
}  // namespace weft::testing
