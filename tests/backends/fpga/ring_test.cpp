// Several FPGAs that pass rows to each other.
#include "backends/fpga/simulation.hpp"

namespace weft::testing {
namespace {

using enum DType;

constexpr const char* uneven_links = "1:64,400:32,7:5,30:16";  // The second is longer than its credits.

TEST(Ring, OfFourPassesBodiesUnderStalls) {
  std::mt19937 random(1);
  const Simulation ring({.stalls = 30, .ring = 4, .links = uneven_links, .logs = false});
  const Pair nbody(nbody_program(), ring);
  for (const int count : {0, 1, 3, 5, 150})
    nbody.expect_agreement({{"bodies", random_buffer(float32, {count, 7}, random)}, {"steps", 3}}, 1e-6);

  const Totals three_steps = ring.latest_totals();
  nbody.expect_agreement({{"bodies", random_buffer(float32, {150, 7}, random)}, {"steps", 1}}, 1e-6);
  EXPECT_EQ(ring.latest_totals().bus_bytes, three_steps.bus_bytes);
  EXPECT_GE(three_steps.link_bytes - ring.latest_totals().link_bytes, 2 * 3 * 150 * 16);
}

TEST(Ring, OfFourTakesUnderThreeTenthsOfTheCyclesAndGivesTheSameBits) {
  std::mt19937 random(1);
  const std::vector<Argument> arguments{{"bodies", random_buffer(float32, {600, 7}, random)}};
  const Simulation one({.logs = false});
  const Simulation four({.ring = 4, .logs = false});
  EXPECT_TRUE(same_bits(compile(nbody_program(), four.device()).run(arguments)["result 0"],
                        compile(nbody_program(), one.device()).run(arguments)["result 0"]));
  EXPECT_LE(four.latest_totals().cycles, 3 * one.latest_totals().cycles / 10);
}

TEST(Ring, OfTwoPassesOnlyHalosBetweenSteps) {
  std::mt19937 random(1);
  const Simulation ring({.stalls = 30, .ring = 2, .links = "3:8,300:64", .logs = false});
  const Pair heat(heat_program(), ring);
  for (const Extents& extents : {Extents{0, 3}, {1, 1}, {2, 5}, {3, 2}, {41, 30}})
    heat.expect_agreement({{"u", random_buffer(float32, extents, random)}});

  const Totals five_steps = ring.latest_totals();
  heat.expect_agreement({{"u", random_buffer(float32, {41, 30}, random)}, {"steps", 6}});
  EXPECT_EQ(ring.latest_totals().bus_bytes, five_steps.bus_bytes);
  EXPECT_EQ(ring.latest_totals().link_bytes - five_steps.link_bytes, 4 * 30 * sizeof(float));
}

TEST(Ring, AsksTheHostAlikeWhereAnFpgaHasNoRows) {
  const Array x = input("x", float32, {"n"});
  const Pair scaled(program_of({x}, {x * tanh(parameter("gain", 0.5F))}), Simulation({.ring = 3}));
  std::mt19937 random(1);
  for (const int count : {1, 2, 9}) scaled.expect_agreement({{"x", random_buffer(float32, {count}, random)}});
}

// Windows of other lengths than the array, an update, a reduction in the loop, and lanes that straddle the boundaries.
TEST(Ring, OfThreeRunsASolverThatUpdatesItsInterior) {
  const Array start = input("u", int32, {"n"});
  const auto step = [](const std::vector<Array>& state) {
    const Array& u = state[0];
    const Array inner = slice(u, 0, {}, -5) * 3 + slice(u, 0, 5, {}) + slice(shift(u, 2, 0, Edge::mirror), 0, 2, -3);
    return std::vector{update(u, {2}, inner), state[1] + max(inner)};
  };
  const Pair solver(program_of({start}, iterate(3, {start, zeros({}, int32)}, step)),
                    Simulation({.lanes = 2, .stalls = 20, .ring = 3}));
  std::mt19937 random(1);
  for (const int count : {6, 7, 13, 200}) solver.expect_agreement({{"u", random_buffer(int32, {count}, random)}});
}

}  // namespace
}  // namespace weft::testing
