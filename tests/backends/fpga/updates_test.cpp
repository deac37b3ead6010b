// Updates whose values stream into their windows.
#include "backends/fpga/simulation.hpp"

namespace weft::testing {
namespace {

using enum DType;

Array inside(const Array& grid, int down = 0, int right = 0) {
  const auto along = [](const Array& x, int axis, int offset) {
    return slice(x, axis, 1 + offset, offset == 1 ? std::nullopt : std::optional(offset - 1));
  };
  return along(along(grid, 0, down), 1, right);
}

Array neighbours(const Array& grid) {
  return inside(grid, -1, 0) + 3 * inside(grid, 1, 0) + 5 * inside(grid, 0, -1) + 7 * inside(grid, 0, 1);
}

// The values read another array, the elements that they replace, and the neighbours of those.
Program solver() {
  const Array start = input("u", int32, {"m", "n"});
  const auto step = [](const std::vector<Array>& state) {
    const Array v = update(state[1], {1, 1}, neighbours(state[0]));
    const Array u = update(state[0], {1, 1}, inside(state[0]) * 3 + neighbours(v));
    return std::vector{update(u, {1, 1}, neighbours(u)), v};
  };
  return program_of({start}, iterate(extent_named("steps", 2), {start, start + 1}, step));
}

class Updates : public ::testing::TestWithParam<Bench> {};
INSTANTIATE_TEST_SUITE_P(With, Updates,
                         ::testing::Values(Bench{.lanes = 3, .stalls = 20}, Bench{.lanes = 2, .ring = 3}),
                         ::testing::PrintToStringParamName());

TEST_P(Updates, AgreeWhateverTheirValuesRead) {
  const Pair pair(solver(), Simulation(GetParam()));
  std::mt19937 random(1);
  for (const Extents& extents : {Extents{2, 2}, {2, 5}, {6, 2}, {3, 3}, {4, 9}, {47, 8}})
    pair.expect_agreement({{"u", random_buffer(int32, extents, random)}});
}

TEST_P(Updates, LeaveABaseThatIsStillNeeded) {
  const Array x = input("x", int32, {"k", "m", "n"});
  const Array base = x * 3;
  const Array odd_rows = update(base, {0, 1, 0}, slice(x, 1, 1, {}, 2) + 1, {1, 2, 1});
  const Array corner = update(base, {1, 0, 2}, slice(slice(slice(base, 0, 1, {}), 1, {}, -1), 2, {}, -2) - 1);
  const Array turned = update(base, {base.extent(0) - 1, 0, 0}, x ^ 5, {-1, 1, 1});
  const Pair pair(program_of({x}, {odd_rows, corner, turned, base}), Simulation(GetParam()));
  std::mt19937 random(1);
  for (const Extents& extents : {Extents{1, 1, 2}, {2, 2, 3}, {14, 5, 6}})
    pair.expect_agreement({{"x", random_buffer(int32, extents, random)}});
}

TEST(Update, TakesOnePassOverItsWindow) {
  const Simulation simulation({.logs = false});
  const Executable executable = compile(solver(), simulation.device());
  std::mt19937 random(1);
  const Buffer grid = random_buffer(int32, {202, 202}, random);
  const auto cycles_for = [&](int steps) {
    executable.run({{"u", grid}, {"steps", steps}});
    return simulation.latest_totals().cycles;
  };
  EXPECT_LT(cycles_for(2) - cycles_for(1), 3.5 * 200 * 200);
}

}  // namespace
}  // namespace weft::testing
