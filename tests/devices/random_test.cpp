// Fused, vectorised code against the unoptimised interpreter.
#include <cstdlib>

#include "base/environment.hpp"
#include "devices/random_program.hpp"
#include "support/buffers.hpp"
#include "support/devices.hpp"

namespace weft::testing {
namespace {

WEFT_DEVICE_SUITE(RandomPrograms, optimising_devices);

// The outputs, or the error's message.
std::variant<Results, std::string> outcome(const Executable& executable, const std::vector<Argument>& arguments) {
  try {
    return executable.run(arguments);
  } catch (const InputError& error) {
    return error.what();
  }
}

void compare(unsigned seed, const Device& device, int& compared) {
  RandomProgram random(seed);
  const Executable reference = compile(random.program(), Device("reference"));
  const Executable fused = compile(Program::load(random.program().save()), device);
  const std::vector<std::pair<int, int>> sizes{
      {0, 0},  {0, 5},   {3, 0},  {1, 1},   {2, 3},
      {5, 16}, {17, 65}, {33, 7}, {9, 700}, seed % 2 == 0 ? std::pair{130, 290} : std::pair{2, 21001}};
  for (const auto& [n, m] : sizes) {
    const std::vector<Argument> arguments = random.arguments(n, m, n * m < 100 ? 0.2 : 0.002);
    const auto wanted = outcome(reference, arguments);
    const auto got = outcome(fused, arguments);
    ASSERT_EQ(got.index(), wanted.index()) << "seed " << seed;
    if (const auto* message = std::get_if<std::string>(&wanted)) {
      ASSERT_EQ(std::get<std::string>(got), *message) << "seed " << seed;
      continue;
    }
    for (const auto& [name, buffer] : std::get<Results>(wanted).outputs) {
      ASSERT_TRUE(same_bits(std::get<Results>(got)[name], buffer))
          << "seed " << seed << ", n = " << n << ", m = " << m << ", output " << name << "\n"
          << fused.explain();
    }
    ++compared;
  }
}

// Each device takes seeds of its own, and fewer if it is slow to compile. WEFT_TEST_PROGRAMS asks for more of them.
TEST_P(RandomPrograms, AgreeWithTheReference) {
  const int slowness = GetParam().name == "opencl" ? 12 : GetParam().name == "cuda" ? 2 : 1;
  const int count = std::stoi(environment("WEFT_TEST_PROGRAMS").value_or("120")) / slowness;
  const std::vector<DeviceCase> devices = optimising_devices();
  const auto place = static_cast<unsigned>(std::ranges::find(devices, GetParam()) - devices.begin());
  int compared = 0;
  for (int k = 0; k < count && !HasFatalFailure(); ++k) compare((128U << place) * 100'000 + k, device(), compared);
  EXPECT_GT(compared, 7 * count) << "too many runs ended in an error";
}

}  // namespace
}  // namespace weft::testing
