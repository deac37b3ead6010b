// Sums and scans of real floats have one order, at the sizes at which its leaves and subtrees begin and end.
#include <cmath>

#include "support/buffers.hpp"
#include "support/devices.hpp"

namespace weft::testing {
namespace {

WEFT_DEVICE_SUITE(Order, optimising_devices);

TEST_P(Order, IsTheReferencesWholeAndInChunks) {
  const Array x = input("x", DType::float64, {"a", "b", "c"});
  const Array smooth = abs(x) + shift(x * 3, 1, 0, Edge::clamp);
  const Program program({x}, {{"all", sum(x)},
                              {"rows", sum(x, 2)},
                              {"planes", sum(x, {1, 2})},
                              {"columns", sum(x, 0)},
                              {"narrow rows", sum(cast(x, DType::float32), 2)},
                              {"middle", sum(cast(x, DType::float32), 1)},
                              {"front", sum(x, {0, 1})},
                              {"stencil", sum(smooth)},
                              {"behind one", sum(expand_dims(x, 0))},
                              {"product", product(1 + x / 1000)},
                              {"along", cumulative_sum(x, 2)},
                              {"down", cumulative_sum(x, 0)}});
  const Executable reference = compile(program, Device("reference"));
  const Executable whole = compile(program, device());
  const Job job(program, {.devices = {device(), Device("cpu")}, .policy = balance::fixed(300)});
  std::mt19937 random(1);
  for (const Extents& extents : {Extents{1, 1, 31},
                                 {1, 2, 1025},
                                 {3, 5, 67},
                                 {37, 41, 7},
                                 {1301, 1, 3},
                                 {531, 2, 45},
                                 {2, 1, 131'500},
                                 {3, 0, 2}}) {
    Buffer values(DType::float64, extents);
    for (double& value : values.mutable_values<double>()) value = std::normal_distribution()(random);
    const Results in_one = whole.run({{"x", values}});
    const Results in_chunks = job.run({{"x", values}});
    for (const auto& [name, wanted] : reference.run({{"x", values}}).outputs) {
      EXPECT_TRUE(same_bits(in_one[name], wanted)) << name << " " << ::testing::PrintToString(extents);
      EXPECT_TRUE(same_bits(in_chunks[name], wanted)) << name << " in chunks " << ::testing::PrintToString(extents);
    }
  }
}

TEST_P(Order, OfAllPairsIsTheSameAfterASumOfIntegers) {
  const Array a = array(eval(cast(random_uniform({100, 3}, 1) * 1000, DType::int32)));
  const Array total = sum(cast(sum(expand_dims(a, 1) ^ a, -1), DType::float32) * 0.1F, 1);
  EXPECT_TRUE(same_bits(eval(total, device()), eval(total, Device("reference"))));
}

TEST_P(Order, MinusZeroIsTheLesser) {
  const Array zeros = array(eval(where(iota(100) == 40, -0.0, 0.0)));
  EXPECT_TRUE(std::signbit(values<double>(min(zeros))[0]));
  EXPECT_FALSE(std::signbit(values<double>(max(-zeros))[0]));
}

}  // namespace
}  // namespace weft::testing
