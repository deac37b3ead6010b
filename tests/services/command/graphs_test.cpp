// The example graphs, through the command.
#include "services/command/command.hpp"

namespace weft::testing {
namespace {

using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

void expect_near(const Buffer& got, const Array& wanted) {
  EXPECT_THAT(got.to_vector<float>(),
              Pointwise(FloatNear(1e-3), eval(cast(wanted, DType::float32)).to_vector<float>()));
}

TEST_F(Command, FusesFanScaleAndAdd) {
  const Array pairs = array(save("pairs.npy", DType::float32, {50, 2}));
  output_of("run " GRAPHS "/fan-scale-add.json pairs.npy -o 2.sum=sum.npy --set 1.factor=3 --report report.json");
  expect_near(load("sum.npy"), take(pairs, 0, 1) + 3 * take(pairs, 1, 1));
  EXPECT_THAT(scratch.read("report.json"), HasSubstr("\"kernels\": 1,"));
}

TEST_F(Command, OpensAGraphOfFormatVersion1) {
  const Array x = array(save("x.npy", DType::float32, {4, 2}));
  output_of("run '" SAVED "/graph-version-1.json' x.npy -o smooth=smooth.npy");
  const Array swapped = flatten(flip(2 * x + 10 * reshape(iota(8, DType::float32), {4, 2}), 1));
  expect_near(load("smooth.npy"), correlate(maximum(swapped, 0), array({1.0F, 2.0F, 1.0F}), {.edge = Edge::mirror}));
}

TEST_F(Command, TransformsWithTheDftNodes) {
  for (const int n : {2, 4, 8}) {
    const Array x = reshape(array(save("x.npy", DType::float32, {9, 2 * n})), {9, n, 2});
    output_of(fmt::format("run " GRAPHS "/dft{}.json x.npy -o y.npy --device cpu", n));
    const Array spectrum = fft(complex(take(x, 0, 2), take(x, 1, 2)));
    expect_near(load("y.npy"), stack({real(spectrum), imag(spectrum)}, -1));
  }
}

TEST_F(Command, FindsNoColourInAGreyImage) {
  const Array grey = array(save("grey.npy", DType::uint8, {20, 16}));
  output_of("run " GRAPHS "/compress-steps.json r=grey.npy g=grey.npy b=grey.npy -o luma=y.npy -o 1.small=cb.npy");
  expect_near(load("y.npy"), grey);
  expect_near(load("cb.npy"), full({20, 4}, 128, DType::float32));
}

TEST_F(Command, DrawsTheMandelbrotSet) {
  const std::array<float, 8> points{0, 0, -1, 0, 1, 0, 3, 0};
  scratch.write("c.bin", {reinterpret_cast<const char*>(points.data()), sizeof points});
  output_of("run " GRAPHS "/mandelbrot.json c.bin --layout float32:2,2,2 -o steps.npy --device cpu");
  EXPECT_EQ(load("steps.npy").extents(), (Extents{2, 2}));
  EXPECT_EQ(load("steps.npy").to_vector<float>(), (std::vector<float>{256, 256, 3, 1}));
}

TEST_F(Command, ChecksAndDrawsAGraph) {
  EXPECT_THAT(output_of("check " GRAPHS "/dft4.json"), HasSubstr("is valid"));
  EXPECT_THAT(output_of("explain " GRAPHS "/fan-scale-add.json --emit dot"), HasSubstr("1 -> 2"));
  expect_refusal("sed 's/factor\\[0]/gain/' " GRAPHS "/fan-scale-add.json >bad.json && weft run bad.json x.npy",
                 "node 1 (scale): body, line 1, column 34");
}

TEST_F(Command, RefusesAProgramWithNoOutput) {
  scratch.write(
      "g.json",
      R"({"format": "weft-program", "version": 1, "variables": [], "nodes": [], "definitions": [], "outputs": []})");
  expect_refusal("weft run g.json", "g.json: it has no output");
}

TEST_F(Command, BorrowsOpenClOnlyWhereNoDeviceIsNamed) {
  const Array pairs = array(save("pairs.npy", DType::float32, {50, 2}));
  ASSERT_EQ(shell("sed 's/y\\[i] =/barrier(CLK_LOCAL_MEM_FENCE); &/' " GRAPHS "/fan-scale-add.json >mixed.json"), 0);
  output_of("run mixed.json pairs.npy -o sum.npy");
  expect_near(load("sum.npy"), take(pairs, 0, 1) + 16 * take(pairs, 1, 1));
  expect_refusal("weft run mixed.json pairs.npy --device cpu", "line 1");
}

}  // namespace
}  // namespace weft::testing
