// Taps, tables and loops, in the shapes that the standard programs do not have.
#include <thread>

#include "backends/fpga/simulation.hpp"
#include "backends/random_program.hpp"
#include "support/collatz.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using enum DType;
using ::testing::HasSubstr;

int programs_asked_for(int otherwise) {
  const std::optional<std::string> count = environment("WEFT_TEST_PROGRAMS");
  return count ? std::stoi(*count) / 20 : otherwise;
}

Bench bench_for(int seed) {
  return {.lanes = 1 + seed % 3, .stalls = seed % 2 * 30, .depth = 1 << 16, .ring = seed % 4 == 2 ? 3 : 1};
}

TEST(RandomPrograms, AgreeWithTheReferenceOrAreRefusedByName) {
  const int count = programs_asked_for(8);
  int compared = 0;
  for (int seed = 0; seed < count && !HasFatalFailure(); ++seed) {
    const Sizes sizes{{0, 0}, {0, 5}, {3, 0}, {1, 1}, {2, 3}, {5, 16}, {13, 31}};
    try {
      compare_with_reference(seed, Simulation(bench_for(seed)).device(), sizes, compared);
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr("no hardware for 'rem' of float")) << "seed " << seed;
    }
  }
  EXPECT_GT(compared, 4 * count);
}

// Of integers, which take little hardware, with weights that tell each tap from the others.
Array random_stencils(const Array& x, std::mt19937& random) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const auto usual = static_cast<Edge>(below(4));
  std::vector<Array> made{x};
  for (int count = 2 + below(3); count > 0; --count) {
    Array sum = below(4) == 0 ? coordinate(x.shape(), below(x.rank()), int32) : made[below(std::ssize(made))];
    const int axis = below(x.rank());
    const Edge edge = below(4) == 0 ? static_cast<Edge>(below(4)) : usual;
    for (int taps = 1 + below(3); taps > 0; --taps) {
      Array moved = shift(made.back(), below(9) - 4, axis, edge);
      if (below(4) == 0) moved = shift(moved, below(3) - 1, below(x.rank()), edge);
      sum = sum * 7 + moved;
    }
    made.push_back(below(8) == 0 ? flip(sum, axis) : sum);
  }
  return below(4) == 0 ? slice(made.back(), 0, 2, {}) - slice(made.back(), 0, {}, -2) : made.back();
}

TEST(RandomPrograms, OfStencilsAgreeWithTheReference) {
  for (int seed = 0; seed < programs_asked_for(3) && !HasFailure(); ++seed) {
    std::mt19937 random(seed);
    const std::vector inputs{input("line", int32, {"n"}), input("plane", int32, {"m", "n"}),
                             input("colours", int32, {"m", "n", 2}), input("space", int32, {"k", "m", "n"})};
    std::vector<Array> results;
    for (const Array& x : inputs) results.push_back(random_stencils(x, random));
    const Pair pair(program_of(inputs, results), Simulation(bench_for(seed)));
    for (const auto& [k, m, n] : {std::array{1, 1, 1}, {3, 4, 1}, {2, 1, 7}, {2, 3, 2}, {6, 11, 13}}) {
      SCOPED_TRACE(::testing::Message() << "seed " << seed << " at " << k << ", " << m << ", " << n);
      pair.expect_agreement({{"line", random_buffer(int32, {n}, random)},
                             {"plane", random_buffer(int32, {m, n}, random)},
                             {"colours", random_buffer(int32, {m, n, 2}, random)},
                             {"space", random_buffer(int32, {k, m, n}, random)}});
    }
  }
}

Array steps_from(const Array& start) { return cast(collatz_steps(start), int32); }

// The spare lanes are given 0.
TEST(Loops, EndForEachElementAndKeepTheOrder) {
  const Array x = input("x", int32, {"n"});
  const Pair pair(program_of({x}, {steps_from(x)}), Simulation({.lanes = 2, .stalls = 30}));
  for (const int count : {1, 2, 101}) pair.expect_agreement({{"x", eval(iota(count, int32) + 1)}});
}

TEST(Loops, NestAndFollowEachOther) {
  const Array x = input("x", int32, {"n"});
  const Array y = input("y", int32, {"m", "k"});
  const auto mix = [](const Array& total, const Array& element) { return total * 3 + element; };
  const Array nested = fold(y, x, [&](const Array& total, const Array& row) {
    const Array first = fold(row, total, mix);
    return fold(row, steps_from((first & 15) + 1), mix) ^ fold(row, x, mix);
  });
  const Array long_sums = sum(cast(expand_dims(x, 1) ^ iota(y.extent(1) * 100, int32), float32), 1);
  const Pair pair(program_of({x, y}, {nested, fold(flatten(y), nested, mix), long_sums}),
                  Simulation({.lanes = 2, .stalls = 20}));
  std::mt19937 random(1);
  for (const auto& [m, k] : {std::pair{0, 2}, {2, 0}, {1, 1}, {4, 7}})
    pair.expect_agreement({{"x", random_buffer(int32, {45}, random)}, {"y", random_buffer(int32, {m, k}, random)}});
}

TEST(Loops, SpareElementsThatHaveLeftAndNestsThatAllShare) {
  const Array x = input("x", int32, {"n"});
  const Array y = input("y", int32, {"m"});
  const auto step = [](const std::vector<Array>& at, const Array&) { return std::vector{steps_from(at[0])}; };
  const Array twice = while_loop({y}, [](const auto& at, const Array&) { return at[0] > 0; }, step, 2)[0];
  const Array shared = fold(y, zeros(x.shape(), int32), [](const Array& total, const Array& row) {
    return total + steps_from((total & 7) + row + 1);
  });
  Pair(program_of({x, y}, {twice, shared + x + 100 * shift(x, 1, 0, Edge::clamp)}), Simulation({.lanes = 2}))
      .expect_agreement({{"x", eval(iota(9, int32))}, {"y", eval(iota(5, int32))}});
}

TEST(Limits, OfLinesAreRefusedByName) {
  const Array x = input("x", int32, {"h", "w"});
  const Array codes = input("codes", int32, {"n"});
  const Pair pair(program_of({x, codes}, {take(codes, x + shift(x, 1, 0, Edge::zero), 0, Edge::wrap)}),
                  Simulation({.depth = 20}));
  std::mt19937 random(1);
  const auto arguments = [&](int width, int count) {
    return std::vector<Argument>{{"x", random_buffer(int32, {30, width}, random)},
                                 {"codes", random_buffer(int32, {count}, random)}};
  };
  EXPECT_REFUSED(pair.simulated().run(arguments(21, 20)),
                 "a stencil's lines have 21 positions, but an FPGA core's buffers hold 20; raise WEFT_FPGA_DEPTH");
  pair.expect_agreement(arguments(20, 21));
}

TEST(Models, AreCachedAndServeSeveralThreads) {
  const Array x = input("x", int32, {"n"});
  const Program program = program_of({x}, {x * 3});
  const Pair pair(program, Simulation());
  EXPECT_EQ(compile(program, Simulation().device()).compiled(), 0);
  const auto run = [&](unsigned seed) {
    std::mt19937 random(seed);
    for (int k = 0; k < 20; ++k) pair.expect_agreement({{"x", random_buffer(int32, {5000}, random)}});
  };
  const std::jthread other(run, 1);
  run(2);
}

}  // namespace
}  // namespace weft::testing
