#include <complex>
#include <numbers>

#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using namespace std::complex_literals;
using ::testing::ElementsAre;
using Narrow = std::complex<float>;
using Wide = std::complex<double>;

WEFT_DEVICE_SUITE(Complex, all_devices);

template <class Z>
std::vector<Z> noise(std::int64_t count) {
  std::mt19937 random(count);
  std::normal_distribution<typename Z::value_type> normal;
  std::vector<Z> values(count);
  for (Z& z : values) z = {normal(random), normal(random)};
  return values;
}

TEST(ComplexTypes, PromoteAsInNumPy) {
  const auto of = [](DType type) { return zeros({2}, type); };
  EXPECT_EQ((of(DType::float32) * 1i).dtype(), DType::complex64);
  EXPECT_EQ((of(DType::int8) * 1i).dtype(), DType::complex128);
  EXPECT_EQ((of(DType::complex64) * 2.5).dtype(), DType::complex64);
  EXPECT_EQ((of(DType::complex64) + of(DType::int16)).dtype(), DType::complex64);
  EXPECT_EQ((of(DType::complex64) / of(DType::int32)).dtype(), DType::complex128);
  EXPECT_EQ(abs(of(DType::complex64)).dtype(), DType::float32);
  EXPECT_EQ(fft(of(DType::float64)).dtype(), DType::complex128);
}

TEST(ComplexTypes, AreRefusedWhereTheyHaveNoMeaning) {
  const Array z = zeros({2}, DType::complex64);
  EXPECT_REFUSED(z < z, "comparison is not defined on complex64");
  EXPECT_REFUSED(sort(z), "sort is not defined on complex64");
  EXPECT_REFUSED(max(z), "max is not defined on complex64");
  EXPECT_REFUSED(product(z), "product is not defined on complex64");
  EXPECT_REFUSED(floor(z), "floor is not defined on complex64");
  EXPECT_REFUSED(cosh(z), "cosh is not defined on complex64");
  EXPECT_REFUSED(cast(z, DType::float32), "would lose the imaginary part");
  EXPECT_REFUSED(complex(z, 1), "the parts must be real");
}

TEST_P(Complex, ArithmeticAgreesWithTheStandardLibrary) {
  WEFT_SKIP_ON_FPGA("hypot");
  std::vector<Wide> x = noise<Wide>(37);
  x.insert(x.end(), {{-4, 0.0}, {-4, -0.0}, {1e-200, 1e-200}, {0, 3}});
  const std::vector<Wide> y(x.rbegin(), x.rend());
  const auto expect = [&](const auto& function) {
    const std::vector<Wide> got = values<Wide>(cast(function(array(x), array(y)), DType::complex128));
    for (std::size_t k = 0; k < x.size(); ++k) {
      const Wide wanted = function(x[k], y[k]);
      EXPECT_LE(std::abs(got[k] - wanted), 1e-13 * std::abs(wanted)) << x[k] << y[k];
    }
  };
  expect([](const auto& a, const auto& b) { return a * b - conj(a) + 2.0i; });
  expect([](const auto& a, const auto& b) { return a / b; });
  expect([](const auto& a, const auto& b) { return sqrt(a) * abs(b); });
  expect([](const auto& a, const auto& b) { return exp(a) + log(b); });
  expect([](const auto& a, const auto& b) { return pow(a + 9.0, b) + pow(b, 3); });
  EXPECT_THAT(values<double>(imag(array(x) * conj(array(x)))), ::testing::Each(0));
}

TEST_P(Complex, MovesThroughViewsSumsAndLoops) {
  const Array z = array({Narrow(1, 2), Narrow(3, -1), Narrow(0, 5)});
  EXPECT_THAT(values<Narrow>(concatenate({flip(z, 0)[array({0, 2})], array({7.0F})})),
              ElementsAre(5if, 1.0F + 2if, 7.0F));
  EXPECT_THAT(values<Narrow>(cumulative_sum(z) - sum(z)), ElementsAre(-3.0F - 4if, -5if, 0.0F));
  EXPECT_THAT(values<Narrow>(correlate(z, array({1if, 1if}), {.edge = Edge::zero}))[1], -1.0F + 4if);
  const Array one = full({}, 1, DType::complex64);
  EXPECT_EQ(values<Narrow>(fold(z, one, [](const Array& all, const Array& row) { return all * row; }))[0],
            -25.0F + 25if);
  EXPECT_EQ(values<Narrow>(iterate(3, {one}, [](const auto& w) { return std::vector{w[0] * 1i}; })[0])[0], -1if);
}

TEST_P(Complex, PortsSurviveSaving) {
  const Array z = input("z", DType::complex64, {"n"});
  const Program program = Program::load(Program({z}, {{"same", z}, {"turned", z * array({1if})}}).save());
  EXPECT_EQ(program.inputs()[0].type, DType::complex64);
  EXPECT_EQ(program.outputs()[1].rank, 1);
  std::vector<Narrow> given{1, 2if};
  const Executable executable = compile(program, device());
  EXPECT_THAT(executable.run({{"z", given}, {"turned", given}})["same"].to_vector<Narrow>(), ElementsAre(1.0F, 2if));
  EXPECT_THAT(given, ElementsAre(1if, -2.0F));
  const std::vector<float> parts(4);
  EXPECT_REFUSED(executable.run({{"z", parts}}), "'z' takes complex64, but is given float32");
}

// Some of the last row's results, against the defining sum.
template <class Z>
void expect_transforms(const Device& device, double tolerance) {
  const Array x = input("x", dtype_of<Z>(), {"rows", "n"});
  const Executable both = compile(Program({x}, {{"there", fft(x)}, {"back", ifft(fft(x))}}), device);
  for (const auto& [rows, n] : std::vector<std::pair<int, int>>{
           {0, 8},   {3, 0},  {5, 1},    {35, 2},  {35, 3},  {35, 4},  {67, 8},  {17, 14},   {33, 16},  {19, 31},
           {18, 37}, {2, 97}, {17, 128}, {3, 210}, {2, 256}, {3, 360}, {2, 961}, {19, 1024}, {1, 2053}, {1, 32768}}) {
    const std::vector<Z> signal = noise<Z>(std::int64_t{rows} * n);
    const Results results = both.run({{"x", Buffer::view(signal, {rows, n})}});
    ASSERT_THAT(results["there"].extents(), ElementsAre(rows, n));
    for (std::size_t k = 0; k < signal.size(); ++k)
      ASSERT_LT(std::abs(results["back"].values<Z>()[k] - signal[k]), tolerance) << "n = " << n;
    for (std::int64_t k = 0, first = std::int64_t{rows - 1} * n; k < n && rows > 0; k += 1 + n / 17) {
      std::complex<long double> wanted = 0;
      for (std::int64_t j = 0; j < n; ++j)
        wanted += std::complex<long double>(signal[first + j]) *
                  std::polar(1.0L, -2 * std::numbers::pi_v<long double> * (j * k % n) / n);
      ASSERT_LT(std::abs(results["there"].values<Z>()[first + k] - Z(wanted)), tolerance * std::sqrt(n)) << "n = " << n;
    }
  }
}

TEST_P(Complex, TransformsOfAnyLengthInFloat32) {
  WEFT_SKIP_ON_FPGA("Fourier transform");
  expect_transforms<Narrow>(device(), 5e-6);
}
TEST_P(Complex, TransformsOfAnyLengthInFloat64) {
  WEFT_SKIP_ON_FPGA("Fourier transform");
  expect_transforms<Wide>(device(), 1e-14);
}

TEST_P(Complex, ARowsTransformDoesNotDependOnTheOthers) {
  WEFT_SKIP_ON_FPGA("Fourier transform");
  for (const int n : {8, 97, 512}) {
    const Array rows = table({40, n}, noise<Narrow>(std::int64_t{40} * n));
    EXPECT_EQ(values<Narrow>(fft(rows)[21]), values<Narrow>(fft(rows[21])));
    EXPECT_EQ(values<Narrow>(fft(rows)), values<Narrow>(transpose(fft(transpose(rows), 0))));
  }
}

}  // namespace
}  // namespace weft::testing
