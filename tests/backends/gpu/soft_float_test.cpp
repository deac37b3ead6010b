// An OpenCL device that has no float64, played by one that is not allowed to use its own.
#include <fmt/format.h>

#include "gpu_check/samples.hpp"
#include "support/buffers.hpp"
#include "support/devices.hpp"

namespace weft::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class WithoutFloat64 : public ::testing::Test {
 protected:
  const Variables variables{{{"WEFT_OPENCL_FLOAT64", "software"}, {"WEFT_OPENCL_SCHEDULE", "gpu"}}};
  const Device device{"opencl"};
};

// Few bits are set, and exponents are near each other or the ends, so ties, cancellation and underflow are common.
std::vector<double> awkward_numbers(std::mt19937_64& random) {
  constexpr std::array fields{0,    1,    30,   500,  873,  896,  970,  1022, 1023,
                              1023, 1023, 1050, 1074, 1085, 1150, 1535, 2045, 2047};
  std::vector<double> numbers(400'000);
  for (double& number : numbers) {
    const std::uint64_t field = std::min<std::uint64_t>(fields.at(random() % fields.size()) + random() % 2, 2047);
    const std::uint64_t few = random() % 8 == 0 ? 0 : (random() << random() % 64) & (random() >> random() % 64);
    const std::uint64_t fraction = std::array{random(), few, ~few}.at(random() % 3) >> 12;
    number = std::bit_cast<double>(random() << 63 | field << 52 | fraction);
  }
  return numbers;
}

TEST_F(WithoutFloat64, EachOperationRoundsAsHardwareDoes) {
  const Array a = input("a", DType::float64, {"n"});
  const Array b = input("b", DType::float64, {"n"});
  const Array c = input("c", DType::float64, {"n"});
  const Array near_product = -(a * (b + 0.0));
  std::vector<std::pair<std::string, Array>> outputs;
  for (const Array& result : {a + b,
                              a - b,
                              a * c,
                              a * b + c,
                              b * a + near_product,
                              a / b,
                              sqrt(a),
                              floor(a),
                              ceil(a),
                              trunc(a),
                              round(a),
                              minimum(a, b),
                              a < b,
                              a <= b,
                              a == b,
                              cast(a, DType::float32),
                              cast(cast(b, DType::float32), DType::float64),
                              cast(a, DType::int64),
                              cast(a, DType::uint64),
                              cast(a, DType::int8),
                              cast(a, DType::boolean),
                              cast(cast(a, DType::int64) + 1, DType::float64),
                              cast(cast(a, DType::uint64) - 1, DType::float64)})
    outputs.emplace_back(fmt::format("result {}", outputs.size()), result);
  const Program program({a, b, c}, outputs);
  std::mt19937_64 random(1);
  const std::array numbers{awkward_numbers(random), awkward_numbers(random), awkward_numbers(random)};
  const std::vector<Argument> arguments{{"a", numbers[0]}, {"b", numbers[1]}, {"c", numbers[2]}};
  const Executable executable = compile(program, device);
  EXPECT_THAT(executable.explain("opencl"), Not(HasSubstr("double")));
  const Results got = executable.run(arguments);
  for (const auto& [name, wanted] : compile(program).run(arguments).outputs)
    EXPECT_TRUE(same_bits(got[name], wanted)) << name;
}

TEST_F(WithoutFloat64, LongSumsKeepTheirBits) {
  const Array x = input("x", DType::float32, {"n", "m"});
  const Array terms = x / 7;
  const Program program({x}, {{"all", sum(terms)},
                              {"columns", mean(terms, 0)},
                              {"running", cumulative_sum(terms)},
                              {"pairs", contract("ik,jk->ij", terms, terms)}});
  std::mt19937 random(1);
  const std::vector<Argument> arguments{{"x", random_buffer(DType::float32, {20, 3001}, random)}};
  const Results got = compile(program, device).run(arguments);
  const Variables own("WEFT_OPENCL_FLOAT64", "own");
  for (const auto& [name, wanted] : compile(program, Device("opencl")).run(arguments).outputs)
    EXPECT_TRUE(same_bits(got[name], wanted)) << name;
}

TEST_F(WithoutFloat64, RunsTheStandardProgramsThatHaveSome) {
  EXPECT_THAT(device.description(), HasSubstr("float64 in software"));
  for (const check::Sample& sample : check::small_samples()) {
    if (sample.name != "blur" && sample.name != "charge-map" && sample.name != "price") continue;
    EXPECT_EQ(check::disagreement(sample, device), "") << sample.name;
  }
}

TEST_F(WithoutFloat64, NamesWhatItCannotDo) {
  const Array x = array({3.0, 1.0, 2.0});
  const auto lacks = [](const std::string& name) {
    return ::testing::ThrowsMessage<RunError>(HasSubstr("has no float64, and Weft cannot do '" + name + "'"));
  };
  EXPECT_THAT([&] { eval(sort(x), device); }, lacks("sort"));
  EXPECT_THAT([&] { eval(log(x), device); }, lacks("log"));
  const Program program({}, {{"y", x * log(parameter("base", 1.0))}});
  EXPECT_THAT(compile(program, device).run()["y"].to_vector<double>(), ::testing::Each(0));
}

}  // namespace
}  // namespace weft::testing
