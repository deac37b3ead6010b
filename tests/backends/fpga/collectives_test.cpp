// Reductions, scans and sorts on the chip, at lengths that reach each level of their trees.
#include "backends/fpga/simulation.hpp"
#include "support/collatz.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using enum DType;

TEST(Collectives, OfFloatsKeepTheLanguagesOrder) {
  const Array x = input("x", float64, {"k", "m", "n"});
  const Array near_one = 1 + x * 0x1p-20;
  const Pair pair(
      program_of({x}, {sum(x), sum(x, 0), sum(x, 2), sum(reshape(x, {x.extent(0) * x.extent(1), x.extent(2)}), 0),
                       product(near_one), cumulative_sum(x, 1), cumulative_sum(x, 2)}),
      Simulation({.lanes = 2, .stalls = 20}));
  std::mt19937 random(1);
  for (const Extents& extents : {Extents{0, 2, 3}, {2, 2, 0}, {1, 1, 1}, {3, 5, 70}, {1, 700, 1}, {3, 1, 2100}})
    pair.expect_agreement({{"x", random_buffer(float64, extents, random)}});
}

TEST(Collectives, OfAnyOrderTakeNansZerosAndTies) {
  const Array x = input("x", float32, {"m", "n"});
  const Array whole = cast(x, int8);
  const Array flat = flatten(x);
  const Pair pair(program_of({x}, {min(x, 1), max(x, 0), argmin(flat), argmax(x, 1), sum(whole), product(whole | 1),
                                   min(whole), any(x > 9), cumulative_sum(whole, 0), compact(flat, flat > 1), sort(x),
                                   argsort(whole), median(flat)}),
                  Simulation({.stalls = 20}));
  std::mt19937 random(1);
  pair.expect_agreement({{"x", Buffer::copy_of(std::vector{0.0F, -0.0F, -0.0F, 0.0F, 1.0F, 1.0F}, {3, 2})}});
  for (const Extents& extents : {Extents{1, 1}, {2, 9}, {11, 37}}) {
    for (const double special : {0.0, 0.05})
      pair.expect_agreement({{"x", random_buffer(float32, extents, random, special)}});
  }
}

TEST(Collectives, OfSegmentsAndScattersAgree) {
  const Array x = input("x", float32, {"n"});
  const Array offsets = input("offsets", int64, {"s"});
  const Ragged rows(x, offsets);
  const Pair pair(program_of({x, offsets},
                             {sum(rows), argmax(rows), cumulative_sum(rows).values(), sort(rows).values(),
                              argsort(rows).values(), scatter_add(iota(9, int32), iota(x.size()) % 9, cast(x, int32))}),
                  Simulation());
  std::mt19937 random(1);
  std::vector<std::int64_t> cuts{0, 1, 80, 87, 100};
  pair.expect_agreement({{"x", random_buffer(float32, {100}, random)}, {"offsets", cuts}});
}

TEST(Designs, EndAtTheLimitOfCyclesOrOfTheMemoryAndRunAgain) {
  const Array x = input("x", int32, {"n"});
  const Variables cycles("WEFT_FPGA_CYCLES", "50000");
  const Variables memory("WEFT_FPGA_MEMORY", "1024");
  const Executable steps = compile(program_of({x}, {collatz_steps(x)}), Device("fpga-sim"));
  std::vector<std::int32_t> starts{0};
  EXPECT_ERROR(RunError, steps.run({{"x", starts}}), "the FPGA has not ended after 50000 cycles");
  starts.assign(1000, 1);
  EXPECT_ERROR(RunError, steps.run({{"x", starts}}), "but the FPGA's memory holds 1024; raise WEFT_FPGA_MEMORY");
  starts = {6};
  EXPECT_TRUE(same_bits(steps.run({{"x", starts}})["result 0"], eval(collatz_steps(array({6})))));
}

}  // namespace
}  // namespace weft::testing
