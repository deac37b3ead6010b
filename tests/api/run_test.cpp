#include <thread>

#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

WEFT_DEVICE_SUITE(Runs, all_devices);

Program scaled_sum() {
  const Array a = input("a", DType::float32, {"n"});
  const Array b = input("b", DType::float32, {"n"});
  const Array y = a * parameter("gain", 2.0F) + shift(b, Extent(parameter("lag", 0)), 0, Edge::wrap);
  return {{a, b}, {{"y", y}, {"same", a}}};
}

TEST_P(Runs, WriteTheCallersMemoryAtAnyLength) {
  const Executable program = compile(scaled_sum(), device());
  for (const std::size_t length : {0, 1, 1000}) {
    const std::vector<float> a(length, 3);
    std::vector<float> memory(length + 1, -1);
    std::span<float> y(memory.data(), length);
    const Results results = program.run({{"a", a}, {"b", a}, {"y", y}, {"gain", 10}});
    EXPECT_THAT(y, Each(33));
    EXPECT_EQ(memory.back(), -1);
    EXPECT_EQ(results["y"].values<float>().data(), y.data());
    EXPECT_EQ(results["same"].to_vector<float>(), a);
    EXPECT_THAT(program.run({{"a", a}, {"b", a}})["y"].to_vector<float>(), Each(9));
  }
}

TEST_P(Runs, AnOutputMayOverwriteAnInput) {
  std::vector<float> x(100);
  x[0] = 1;
  compile(scaled_sum(), device()).run({{"a", x}, {"b", x}, {"y", x}, {"lag", 50}});
  EXPECT_THAT((std::array{x[0], x[50], x[99]}), ElementsAre(2, 1, 0));
}

TEST_P(Runs, RefuseWrongArguments) {
  const Executable program = compile(scaled_sum(), device());
  const std::vector<float> two(2);
  const std::vector<double> doubles(2);
  std::vector<float> three(3);
  EXPECT_REFUSED(program.run({{"a", two}}), "the input 'b' is not given");
  EXPECT_REFUSED(program.run({{"a", two}, {"a", two}}), "'a' is given twice");
  EXPECT_REFUSED(program.run({{"a", doubles}}), "'a' takes float32, but is given float64");
  EXPECT_REFUSED(program.run({{"a", two}, {"b", three}}),
                 "'b' takes the shape [n], but is given [3], and n is already 2");
  EXPECT_REFUSED(program.run({{"a", Buffer::view(two, {1, 2})}}), "'a' takes the shape [n], but is given [1, 2]");
  EXPECT_REFUSED(program.run({{"gian", 1}}), "unknown port or parameter 'gian' (did you mean 'gain'?)");
  EXPECT_REFUSED(program.run({{"lag", 1.5}}), "'lag' is int32 and cannot hold 1.5");
  EXPECT_REFUSED(program.run({{"a", 1}}), "takes an array, not a number");
  EXPECT_REFUSED(program.run({{"a", two}, {"b", two}, {"y", three}}), "'y' has the shape [2], but its memory has [3]");
  EXPECT_REFUSED(program.run({{"a", two}, {"b", two}, {"y", two}}), "constant memory");
  EXPECT_REFUSED(program.run({{"a", three}, {"b", three}, {"y", three}, {"same", three}}), "are given the same memory");
  EXPECT_REFUSED(program.run({{"a", two}, {"b", two}})["z"], "unknown output 'z'");
}

TEST_P(Runs, RequireAndWarnInTheAuthorsWords) {
  const Array x = input("x", DType::float32, {"n"});
  const Array checked =
      warn(require(x, x >= 0, "found {} among {}; {braces} stay", {min(x), x.size()}), max(x) < 10, "large");
  const Executable program = compile(Program({x}, {{"y", sqrt(checked)}}), device());
  const auto run = [&](const std::vector<float>& elements) { return program.run({{"x", elements}}); };
  EXPECT_REFUSED(run({4, -2.5}), "found -2.5 among 2; {braces} stay");
  EXPECT_THAT(run({4, 9}).warnings, ElementsAre());
  EXPECT_THAT(run({4, 16}).warnings, ElementsAre("large"));
  EXPECT_THAT(run({4, 16})["y"].to_vector<float>(), ElementsAre(2, 4));
}

TEST_P(Runs, MemoryThatRunsOutIsAnError) {
  EXPECT_ERROR(RunError, eval(iota(1LL << 50), device()), "out of memory: cannot allocate 8.0 PiB");
}

TEST_P(Runs, ThreadsShareOneExecutable) {
  const Array x = input("x", DType::int64, {"n"});
  const Array doubled = x + shift(x, 1, 0, Edge::wrap);
  const Executable program =
      compile(Program({x}, {{"y", sum(doubled + shift(doubled, 1, 0, Edge::wrap) - min(x))}}), device());
  std::vector<std::jthread> threads;
  for (std::int64_t value = 1; value <= 4; ++value) {
    threads.emplace_back([&, value] {
      const std::vector<std::int64_t> elements(100'000 + value, value);
      for (int turn = 0; turn < 5; ++turn)
        EXPECT_EQ(program.run({{"x", elements}})["y"].values<std::int64_t>()[0], 3 * value * std::ssize(elements));
    });
  }
}

TEST(Devices, AreFoundByName) {
  EXPECT_THAT(Device::names(), ::testing::IsSupersetOf({"cpu", "reference"}));
  EXPECT_THAT(Device("cpu", {.threads = 1, .vector_bits = 128}).description(),
              ::testing::EndsWith("128-bit vectors, 1 thread"));
  EXPECT_REFUSED(Device("cpy"), "unknown device 'cpy' (did you mean 'cpu'?)");
  EXPECT_REFUSED(Device("gpu"), "unknown device 'gpu'; name 'cuda' or 'opencl'");
  EXPECT_REFUSED(Device("cpu", {.vector_bits = 100}), "must be 128, 256 or 512 bits, not 100");
}

WEFT_DEVICE_SUITE(Listings, cpu_devices);

TEST_P(Listings, ShowVectorsOfTheForcedWidth) {
  const Executable program = compile(scaled_sum(), device());
  EXPECT_THAT(program.explain("llvm"),
              ::testing::HasSubstr("llvm.fma.v" + std::to_string(GetParam().vector_bits / 32) + "f32"));
  EXPECT_REFUSED(program.explain("verilog"), "cannot show its code as 'verilog'");
}

}  // namespace
}  // namespace weft::testing
