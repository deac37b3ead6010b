// Fused, vectorised code against the unoptimised interpreter.
#include <cstdlib>

#include "backends/random_program.hpp"
#include "base/cores.hpp"
#include "base/environment.hpp"
#include "support/devices.hpp"

namespace weft::testing {
namespace {

WEFT_DEVICE_SUITE(RandomPrograms, optimising_devices);

// Each device takes seeds of its own, and fewer if it is slow to compile. WEFT_TEST_PROGRAMS asks for more of them.
TEST_P(RandomPrograms, AgreeWithTheReference) {
  const int slowness = GetParam().name == "opencl" ? 12 : GetParam().name == "cuda" ? 2 : 1;
  const int count = std::stoi(environment("WEFT_TEST_PROGRAMS").value_or("120")) / slowness;
  const std::vector<DeviceCase> devices = optimising_devices();
  const auto place = static_cast<unsigned>(std::ranges::find(devices, GetParam()) - devices.begin());
  int compared = 0;
  for (int k = 0; k < count && !HasFatalFailure(); ++k) {
    const Sizes sizes{{0, 0},  {0, 5},   {3, 0},  {1, 1},   {2, 3},
                      {5, 16}, {17, 65}, {33, 7}, {9, 700}, k % 2 == 0 ? std::pair{130, 290} : std::pair{2, 21001}};
    compare_with_reference((128U << place) * 100'000 + k, device(), sizes, compared);
  }
  EXPECT_GT(compared, 7 * count) << "too many runs ended in an error";
}

WEFT_DEVICE_SUITE(RandomProgramsOnThreads, cpu_devices);

TEST_P(RandomProgramsOnThreads, SumInOneOrder) {
  if (allowed_cores().size() < 2) GTEST_SKIP() << "it needs two cores";
  const int count = std::stoi(environment("WEFT_TEST_PROGRAMS").value_or("120")) / 6;
  const Device alone = open(1);
  int compared = 0;
  for (int k = 0; k < count && !HasFatalFailure(); ++k) {
    RandomProgram random(GetParam().vector_bits * 1000 + k);
    compare_runs(random, compile(random.program(), alone), compile(random.program(), device()),
                 {{700, 1500}, {3, 300'000}}, compared);
  }
  EXPECT_GT(compared, count) << "too many runs ended in an error";
}

}  // namespace
}  // namespace weft::testing
