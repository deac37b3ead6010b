// Reverse mode, forward mode and central differences must agree.
#include <random>

#include "support/devices.hpp"
#include "support/errors.hpp"
#include "weft/weft.hpp"

namespace weft::testing {
namespace {

WEFT_DEVICE_SUITE(Differentiation, all_devices);

using Arrays = std::vector<Array>;
using Smooth = std::function<Array(const Array&)>;

// Functions from a float64 matrix to one of its shape. Their kinks are where random numbers do not fall.
class RandomFunction {
 public:
  explicit RandomFunction(unsigned seed) : random_(seed) {}

  Array operator()(const Array& x) { return steps({x}, 4, 2); }

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  Edge any_edge() { return static_cast<Edge>(below(4)); }

  Array steps(Arrays pool, int count, int depth) {
    for (int k = 0; k < count; ++k) {
      const Array x = pool.back();
      const Array y = pool[below(static_cast<int>(pool.size()))];
      const int kind = below(depth > 0 ? 4 : 3);
      const Array made = kind == 0   ? moved(x, y)
                         : kind == 1 ? collective(x, y)
                         : kind == 2 ? written(x, y)
                                     : region(x, y, depth);
      pool.push_back(atan(broadcast_to(made, x.shape()) + y * 0.3));
    }
    return pool.back();
  }

  Array moved(const Array& x, const Array& y) {
    const int axis = below(2);
    const Edge edge = any_edge();
    const int by = below(9) - 4;
    switch (below(7)) {
      case 0: return shift(x, by * by * by, axis, edge) * y;
      case 1: return correlate(x, slice(flatten(y), 0, 0, 1 + below(5)), {.axis = axis, .edge = edge, .dilation = 2});
      case 2: return convolve(x, slice(slice(y, 0, 0, 2), 1, 0, 3), {.edge = edge});
      case 3: return reshape(flip(transpose(x), axis), x.shape());
      case 4: return take(x, iota(x.extent(axis)) * by + 1, axis, edge);
      case 5: return take(x, square(iota(x.extent(axis))) - 3, axis, edge) / (2 + y);
      default: return concatenate({slice(x, axis, 1, {}, 2), slice(y, axis, 0, {}, 2)}, axis);
    }
  }

  Array collective(const Array& x, const Array& y) {
    const int axis = below(2);
    switch (below(8)) {
      case 0: return expand_dims(mean(x * y, axis), axis);
      case 1: return expand_dims(max(x, axis), axis) - median(y);
      case 2: return cumulative_sum(x, axis) / x.extent(axis);
      case 3: return sort(x, axis);
      case 4: return real(ifft(fft(complex(x, y), axis) * complex(y, x), axis));
      case 5: return contract("ik,kj->ij", contract("ij,kj->ik", x, y), x) / x.size();
      case 6: return where(x > 0.1, sqrt(x), exp(y));
      default: return sliding_min(x, 2, axis, Edge::mirror);
    }
  }

  Array written(const Array& x, const Array& y) {
    const Array places = square(iota(x.size())) % x.size();
    switch (below(5)) {
      case 0: return update(x, {0, 0}, slice(slice(y, 0, 0, {}, 2), 1, 0, 1), {2, 1});
      case 1: return update(x, {x.extent(0) - 1, 0}, square(slice(y, 0, 1, {})), {-1, 1});
      case 2: return reshape(update_at(flatten(x), {places}, flatten(y)), x.shape());
      case 3: return reshape(scatter_add(flatten(x), places, flatten(y)), x.shape());
      default: return reshape(scatter_max(flatten(x), places, flatten(y) * 1.1), x.shape());
    }
  }

  Array region(const Array& x, const Array& y, int depth) {
    const auto inner = [&](const Array& carried) { return steps({y, carried}, 1, depth - 1); };
    switch (below(5)) {
      case 0: return iterate(below(5), {x, y}, [&](const Arrays& old) { return Arrays{inner(old[1]), old[0]}; })[0];
      case 1: return branch(sum(x) > 0.1, [&] { return inner(x); }, [&] { return y; });
      case 2:
        return for_loop(0, x.extent(0), x, [&](const Extent& i, const Array& rows) {
          return update(rows, {i, 0}, sin(take(rows, Array(i) - 1, 0) * take(y, Array(i), 0)));
        });
      case 3: return fold(y, x, [](const Array& total, const Array& row) { return sin(total + row); });
      default:
        return iterate(
            6, {x}, [&](const Arrays& old) { return Arrays{inner(old[0])}; },
            [](const Arrays&, const Arrays& next) { return mean(next[0]) > 0.3; })[0];
    }
  }

  std::mt19937 random_;
};

Array along(const Smooth& function, const Array& x, const Array& direction) {
  return jvp([&](const Arrays& given) { return Arrays{function(given[0])}; }, {x}, {direction}).derivatives[0];
}

void expect_agreement(const Smooth& function, const Array& x, const Device& device) {
  const Array direction = random_uniform(x.shape(), 99, DType::float64) - 0.5;
  const Array step = direction * 1e-7;
  const auto modes =
      eval(stack({sum(grad(function, x) * direction), along(function, x, direction)}), device).to_vector<double>();
  const double wanted = eval((function(x + step) - function(x - step)) / 2e-7, Device("reference")).values<double>()[0];
  EXPECT_NEAR(modes[0], modes[1], 1e-9 * (1 + std::abs(wanted)));
  EXPECT_NEAR(modes[0], wanted, 1e-5 * (1 + std::abs(wanted)));
}

TEST_P(Differentiation, OfRandomProgramsAgreesInBothModesAndWithDifferences) {
  WEFT_SKIP_ON_FPGA("float64 atan");
  const unsigned first = GetParam().vector_bits;
  const unsigned count = device().name() == "reference" ? 200 : device().name() == "cpu" ? 8 : 2;
  for (unsigned seed = first; seed < first + count; ++seed) {
    SCOPED_TRACE(seed);
    const Shape shape{std::array{1, 2, 5, 17}.at(seed % 4), std::array{1, 4, 19}.at(seed % 3)};
    const Array weights = random_uniform(shape, 98, DType::float64);
    const Array x = array(eval(random_uniform(shape, seed, DType::float64) - 0.3, Device("reference")));
    expect_agreement([&](const Array& given) { return sum(RandomFunction(seed)(given) * weights); }, x, device());
  }
}

TEST_P(Differentiation, GoesThroughRaggedArrays) {
  WEFT_SKIP_ON_FPGA("float64 sin");
  const auto function = [](const Array& x) {
    const Ragged rows(x, array(std::vector<std::int64_t>{0, 3, 3, 10, 20}));
    return sum(sin(cumulative_sum(sort(rows)).values()) * rows.spread(max(rows))) + sum(square(sum(rows)));
  };
  expect_agreement(function, random_uniform({20}, 1, DType::float64), device());
}

TEST_P(Differentiation, NestsAndKnowsTheFloat32Functions) {
  const Smooth function = [](const Array& x) { return exp(x) * stop_gradient(x) + sin(x) + log(x); };
  const Smooth slope = [&](const Array& x) { return grad(function, x); };
  const double wanted = 2 * std::exp(2) - std::sin(2) - 0.25;
  const Array two = array(Buffer::copy_of(std::vector{2.0F}, {}));
  EXPECT_THAT(values<float>(stack({grad(slope, two), along(slope, two, 1)})),
              ::testing::Each(::testing::FloatNear(static_cast<float>(wanted), 1e-5F)));
}

TEST(Derivatives, RefuseWhatHasNone) {
  const Array x = zeros({3}, DType::float64);
  const ArrayFunction same = [](const Arrays& given) { return given; };
  EXPECT_REFUSED(grad([](const Array& y) { return y; }, x), "must give one real number, not float64[3]");
  EXPECT_REFUSED(jvp(same, {iota(3)}, {x}), "there is no derivative by int64");
  EXPECT_REFUSED(vjp(same, {x}, {}), "there are 0 cotangents for 1 values");
  EXPECT_REFUSED(jvp(same, {x}, {complex(x, x)}), "a real array has a complex tangent");
  const Smooth of_vectors = [](const Array& y) { return sum(svd(reshape(y, {3, 1}), true)[0]); };
  EXPECT_REFUSED(eval(grad(of_vectors, x), Device("reference")), "derivatives_test.cpp, line ");
  EXPECT_REFUSED(eval(along(of_vectors, x, x), Device("reference")), "no derivative of svd with full matrices");
}

}  // namespace
}  // namespace weft::testing
