// Bands and wavefronts against the reference.
#include "backends/random_program.hpp"
#include "backends/random_solver.hpp"
#include "support/altered_device.hpp"
#include "support/buffers.hpp"
#include "support/devices.hpp"

namespace weft::testing {
namespace {

WEFT_DEVICE_SUITE(Schedules, cpu_devices);

int cases(int usual) { return usual * std::stoi(environment("WEFT_TEST_PROGRAMS").value_or("120")) / 120; }

void expect_agreement(const Program& program, const Device& cpu, const std::vector<Extents>& shapes) {
  const Executable reference = compile(program, Device("reference"));
  const Executable scheduled = compile(program, WithTinyCaches::of(cpu));
  std::mt19937 random(1);
  for (const Extents& extents : shapes) {
    const std::vector<Argument> arguments{{"x", random_buffer(DType::float32, extents, random)}};
    const Results got = scheduled.run(arguments);
    for (const auto& [name, wanted] : reference.run(arguments).outputs)
      ASSERT_TRUE(same_bits(got[name], wanted)) << name << " for " << extents[0] << " rows\n" << scheduled.explain();
  }
}

TEST_P(Schedules, RandomProgramsAgreeWithTheReference) {
  int compared = 0;
  for (int k = 0; k < cases(40) && !HasFatalFailure(); ++k)
    compare_with_reference(GetParam().vector_bits * 200'000 + k, WithTinyCaches::of(device()),
                           {{131, 45}, {300, 0}, {3, 2500}}, compared);
  EXPECT_GT(compared, 2 * cases(40)) << "too many runs ended in an error";
}

TEST_P(Schedules, RowsGoThroughTheirKernelsInBands) {
  const auto per_row = [](const Array& totals) { return expand_dims(totals, -1); };
  for (const Shape& shape : {Shape{"n", "m"}, Shape{"n", 3, "k", "m"}}) {
    const Array x = input("x", DType::float32, shape);
    const Array e = exp(x - per_row(max(x, -1)));
    const Array smooth = e + shift(e, 2, -1, Edge::wrap) * shift(x, 1, 0, Edge::mirror);
    const Array spread = sqrt(mean(square(smooth - per_row(mean(smooth, -1))), -1));
    const Array y = smooth / per_row(spread) + per_row(argmax(smooth, -1));
    const Program program({x},
                          {{"y", y}, {"spread", spread}, {"shifted", y * per_row(shift(spread, 1, 0, Edge::wrap))}});
    EXPECT_THAT(compile(program, device()).explain(), ::testing::HasSubstr("run together"));
    expect_agreement(program, device(),
                     shape.size() == 2 ? std::vector<Extents>{{301, 37}, {1, 37}, {40, 1100}, {3, 9000}, {2000, 1}}
                                       : std::vector<Extents>{{5, 3, 41, 19}, {50, 3, 2, 19}});
  }
}

TEST_P(Schedules, TheStepsOfATimeLoopAdvanceTogether) {
  for (int seed = 0; seed < cases(25) && !HasFatalFailure(); ++seed) {
    SCOPED_TRACE(seed);
    expect_agreement(random_solver(GetParam().vector_bits * 1000 + seed), device(), {{403, 21}, {67, 150}});
  }
}

}  // namespace
}  // namespace weft::testing
