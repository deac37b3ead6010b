// The standard programs on the simulated FPGA: their results, and their cycles.
#include "backends/fpga/simulation.hpp"

namespace weft::testing {
namespace {

using enum DType;

// The two of one lane share their builds.
class Programs : public ::testing::TestWithParam<Bench> {
 protected:
  Buffer random(DType type, const Extents& extents) { return random_buffer(type, extents, random_); }

  // The passes of the longest launch did `work` elements or pairs, and nearly every cycle began one.
  void expect_full_pipeline(std::int64_t work, double least) const {
    const Launch launch = simulation.longest_launch();
    const double rate = static_cast<double>(work) / static_cast<double>(launch.cycles * GetParam().lanes);
    EXPECT_LE(rate, 1);
    EXPECT_GE(rate, GetParam().stalls == 0 ? least : 0.1);
  }

  Simulation simulation{GetParam()};

 private:
  std::mt19937 random_{1};
};

INSTANTIATE_TEST_SUITE_P(With, Programs, ::testing::Values(Bench{}, Bench{.stalls = 40}),
                         ::testing::PrintToStringParamName());

using ProgramsInLanes = Programs;
INSTANTIATE_TEST_SUITE_P(With, ProgramsInLanes,
                         ::testing::Values(Bench{}, Bench{.stalls = 40}, Bench{.lanes = 3},
                                           Bench{.lanes = 3, .stalls = 40}),
                         ::testing::PrintToStringParamName());

TEST_P(ProgramsInLanes, NbodyTakesAPairInEachCycle) {
  const Pair nbody(nbody_program(), simulation);
  for (const int count : {0, 1, 2, 37})
    nbody.expect_agreement({{"bodies", random(float32, {count, 7})}, {"steps", 2}, {"softening", 0}}, 1e-6);
  nbody.expect_agreement({{"bodies", random(float32, {270, 7})}}, 1e-6);
  expect_full_pipeline(270 * 270, 0.97);  // These bodies take all the slots.
}

TEST_P(ProgramsInLanes, BlurTakesAPixelInEachCycle) {
  const Array image = input("image", float32, {"H", "W"});
  const Pair blur(program_of({image}, {library::blur(image, 1.0, 3)}), simulation);
  for (const Extents& extents : {Extents{0, 4}, {1, 1}, {2, 9}, {9, 2}, {200, 600}})
    blur.expect_agreement({{"image", random(float32, extents)}});
  expect_full_pipeline(200 * 600, 0.94);  // The rest is the halo.
}

TEST_P(Programs, BlurTakesAllColoursAtOnce) {
  const Array image = input("image", uint8, {"H", "W", 3});
  Pair(program_of({image}, {library::blur(image, 0.6, 2, Edge::mirror)}), simulation)
      .expect_agreement({{"image", random(uint8, {21, 30, 3})}});
  EXPECT_EQ(simulation.longest_launch().passes, (21 + 4) * (30 + 4));
}

TEST_P(Programs, ChargeMapTakesAnAtomInEachCycle) {
  const Array atoms = input("atoms", float32, {"N", 4});
  const Shape grid{extent_named("nx", 9), extent_named("ny", 10), extent_named("nz", 11)};
  const Pair map(program_of({atoms}, {library::charge_map(atoms, array({-4.0, -5.0, -6.0}), grid, 1.25)}), simulation);
  map.expect_agreement({{"atoms", random(float32, {0, 4})}});
  map.expect_agreement({{"atoms", Buffer::copy_of(std::vector<float>{-4, -5, -6, 1, 0, 0, 0, 2}, {2, 4})}}, 1e-6);
  map.expect_agreement({{"atoms", random(float32, {50, 4})}}, 1e-6);
  expect_full_pipeline(9 * 10 * 11 * 50, 0.98);
}

TEST_P(Programs, PriceTakesFourStepsInEachCycle) {
  const Pair price(program_of({}, {library::price({}, extent_named("steps", 30), extent_named("paths", 900), 3)}),
                   simulation);
  price.expect_agreement({{"steps", 1}, {"paths", 5}}, 1e-6);
  price.expect_agreement({{"paths", 3600}}, 1e-6);
  expect_full_pipeline(3600 * 8, 0.94);
}

TEST_P(Programs, MatchGivesTheSamePairs) {
  const Pair match(match_program(), simulation);
  std::mt19937 random(2);
  for (const auto& [event_count, predicate_count] : {std::pair{0, 3}, {5, 0}, {1, 1}, {300, 60}}) {
    std::vector<std::int32_t> events(event_count * 5);
    std::vector<std::int32_t> predicates;
    std::ranges::generate(events, [&] { return random() % 8; });
    for (int k = 0; k < 4 * predicate_count; ++k)
      predicates.push_back(static_cast<int>(random() % std::array{25, 5, 6, 8}.at(k % 4)));
    match.expect_agreement({{"events", Buffer::view(events, {event_count, 5})},
                            {"predicates", Buffer::view(predicates, {predicate_count, 4})}});
  }
  EXPECT_GT(simulation.longest_launch().passes, 1000);
}

TEST(Traffic, IsWithinTwiceTheInputsAndOutputs) {
  const Simulation simulation({.logs = false});
  const Program price = program_of({}, {library::price({}, extent_named("steps", 30), extent_named("paths", 900), 3)});
  compile(price, simulation.device()).run({});
  EXPECT_LE(simulation.latest_totals().bus_bytes, 2 * (2 * sizeof(std::int64_t) + 4 * sizeof(float)));

  const Buffer events = eval(reshape(iota(500, int32) % 7, {100, 5}));
  const Buffer predicates = eval(iota(20, int32)[coordinate({20, 4}, 0)] % array({9, 5, 6, 7}));
  const Results matches =
      compile(match_program(), simulation.device()).run({{"events", events}, {"predicates", predicates}});
  EXPECT_LE(simulation.latest_totals().bus_bytes,
            2 * (events.byte_size() + predicates.byte_size() + matches["result 0"].byte_size()));
}

// Twice the work takes just that many cycles more.
TEST(SteadyState, IsOneElementOrPairForEachLaneInEachCycle) {
  std::mt19937 random(1);
  for (const int lanes : {1, 3}) {
    const Simulation simulation({.lanes = lanes});
    const Array x = input("x", float32, {"n"});
    const Array others = input("others", float32, {"m"});
    const auto pull = [&](const Array& total, const Array& other) { return total + other * x; };
    const auto added_cycles = [&](const Array& result) {
      const Executable executable = compile(program_of({x, others}, {result}), simulation.device());
      const auto cycles_for = [&](std::int64_t count) {
        executable.run(
            {{"x", random_buffer(float32, {count}, random)}, {"others", random_buffer(float32, {7}, random)}});
        return simulation.longest_launch().cycles;
      };
      return cycles_for(2 * 7560) - cycles_for(7560);  // It has every small factor, so all slots are taken.
    };
    EXPECT_EQ(added_cycles(sqrt(x) + shift(x, 5, 0, Edge::clamp)), 7560 / lanes);
    EXPECT_EQ(added_cycles(fold(others, x, pull)), 7560 * 7 / lanes);
  }
}

}  // namespace
}  // namespace weft::testing
