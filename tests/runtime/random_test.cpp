// Random programs, whole and in random chunks. WEFT_TEST_PROGRAMS asks for more of them.
#include <fmt/core.h>
#include "backends/random_program.hpp"
#include "runtime/ports.hpp"
#include "support/buffers.hpp"
#include "support/devices.hpp"

namespace weft::testing {
namespace {

std::vector<DeviceCase> widest_devices() { return {{"cpu"}, {"cuda"}, {"reference"}}; }
WEFT_DEVICE_SUITE(RandomProgramsInChunks, widest_devices);

enum class Way : std::uint8_t { in_memory, streamed, pushed };

// Inputs with the same length are pushed in turns, in pieces that need not be whole rows.
void push_in_pieces(Stream& stream, const std::vector<Argument>& inputs, std::mt19937& random) {
  for (std::int64_t done = 0, next = 0; done < 100; done = next) {
    next = std::min<std::int64_t>(done + 1 + random() % 30, 100);
    for (const Argument& input : inputs) {
      const auto& all = std::get<Buffer>(input.value);
      const std::int64_t first = all.size() * done / 100;
      stream.push(input.name, Buffer::view(all.dtype(), {all.size() * next / 100 - first},
                                           all.data() + first * size_of(all.dtype())));
    }
  }
}

Results run_in(Way way, const Job& job, const Program& program, const std::vector<Argument>& inputs,
               std::mt19937& random) {
  if (way == Way::in_memory) return job.run(inputs);
  Streams streams;
  std::map<std::string, Collector> collectors;
  for (const Program::Port& port : program.outputs()) streams.sinks[port.name] = collectors[port.name].sink();
  std::map<std::string, Extents> rows;
  std::vector<Argument> pushed;
  for (const Argument& input : inputs) {
    const auto& all = std::get<Buffer>(input.value);
    if (way == Way::streamed || all.size() == 0) {
      streams.sources.emplace(input.name, source_of(all));
    } else {
      rows[input.name] = {all.extents().begin() + 1, all.extents().end()};
      pushed.push_back(input);
    }
  }
  Stream stream(job, {}, rows, streams);
  push_in_pieces(stream, pushed, random);
  Results results = stream.finish();
  for (auto& [name, buffer] : results.outputs) buffer = collectors[name].joined();
  return results;
}

std::variant<Results, std::string> outcome(const std::function<Results()>& run) {
  try {
    return run();
  } catch (const InputError& error) {
    return error.what();
  }
}

// Counts the runs that end well.
void compare(unsigned seed, const Device& device, int& compared) {
  RandomProgram generated(seed);
  const Program& program = generated.program();
  const Executable whole = compile(program, device);
  const Device other = device.name() == "cuda" ? Device("cpu") : device;
  const auto policy = [seed](const Demand& demand) {
    const std::uint64_t draw = std::mt19937_64(seed + demand.left)();
    return static_cast<std::int64_t>(1 + draw % (draw >> 60 < 4 ? 2 : 1 + demand.total / 3));
  };
  const Job job(program,
                {.devices = seed % 2 == 0 ? std::vector{device} : std::vector{device, other}, .policy = policy});
  std::mt19937 random(seed);
  for (const auto& [n, m] : std::vector<std::pair<int, int>>{{0, 5},
                                                             {3, 0},
                                                             {1, 1},
                                                             {2, 3},
                                                             {5, 16},
                                                             {70, 33},
                                                             {41, 300},
                                                             seed % 4 < 2 ? std::pair{3, 5000} : std::pair{1100, 5}}) {
    const std::vector<Argument> inputs = generated.arguments(n, m, n * m < 100 ? 0.2 : 0.002);
    const auto way = static_cast<Way>(random() % 3);
    SCOPED_TRACE(fmt::format("seed {}, n = {}, m = {}, way {}", seed, n, m, static_cast<int>(way)));
    const auto wanted = outcome([&] { return whole.run(inputs); });
    const auto got = outcome([&] { return run_in(way, job, program, inputs, random); });
    if (const auto* message = std::get_if<std::string>(&got)) {
      ASSERT_THAT(wanted, ::testing::VariantWith<std::string>(*message)) << whole.explain();
      continue;
    }
    ASSERT_EQ(wanted.index(), 0);
    for (const auto& [name, buffer] : std::get<Results>(wanted).outputs)
      ASSERT_TRUE(same_bits(std::get<Results>(got)[name], buffer)) << name << "\n" << whole.explain();
    ++compared;
  }
}

TEST_P(RandomProgramsInChunks, GiveTheSameBits) {
  const int count = std::stoi(environment("WEFT_TEST_PROGRAMS").value_or("120")) / (GetParam().name == "cuda" ? 12 : 1);
  int compared = 0;
  for (int k = 0; k < count && !HasFatalFailure(); ++k)
    compare(GetParam().name.size() * 100'000 + k, device(), compared);
  EXPECT_GT(compared, 6 * count) << "too many runs ended in an error";
}

}  // namespace
}  // namespace weft::testing
