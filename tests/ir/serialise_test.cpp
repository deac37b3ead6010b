#include <fstream>
#include <random>
#include <sstream>

#include "support/errors.hpp"
#include "weft/weft.hpp"

namespace weft::testing {
namespace {

using ::testing::ElementsAre;

// saved/version-1.json is this program, and must never be rewritten.
Program sample() {
  const Array x = input("x", DType::float32, {"n"});
  const Array smooth = correlate(x, array({0.25F, 0.5F, 0.25F}), {.edge = Edge::mirror}) * parameter("gain", 2.0F);
  const Array count = sum(x > median(x));
  return {{x}, {{"smooth", warn(smooth, count > 5, "only {} are high", {count})}, {"ramp", iota(Extent(count))}}};
}

void expect_sample_results(const Program& program) {
  const std::vector<float> x{4, 8, 0, 12};
  const Results results = compile(program, Device("reference")).run({{"x", x}});
  EXPECT_THAT(results["smooth"].to_vector<float>(), ElementsAre(12, 10, 10, 12));
  EXPECT_THAT(results["ramp"].to_vector<std::int64_t>(), ElementsAre(0, 1));
  EXPECT_THAT(results.warnings, ElementsAre("only 2 are high"));
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(SavedPrograms, RoundTrip) {
  const Program loaded = Program::load(sample().save());
  expect_sample_results(loaded);
  EXPECT_EQ(loaded.save(), sample().save());
}

TEST(SavedPrograms, VersionOneStillOpens) {
  std::ostringstream text;
  text << std::ifstream(SAVED_PROGRAMS "/version-1.json").rdbuf();
  expect_sample_results(Program::load(text.str()));
}

// As is saved/version-1-everything.json, which has each operation and kind of definition that the language makes.
Program everything() {
  using Unary = Array (*)(const Operand&);
  using Binary = Array (*)(const Operand&, const Operand&);
  const Array x = input("x", DType::float64, {"n"});
  const Array y = flip(x, 0);
  const Array whole = cast(x * 20, DType::int32);
  std::vector<Array> parts;
  for (const Unary function :
       std::initializer_list<Unary>{operator-, abs,   sqrt,  rsqrt, floor, ceil, trunc, round, exp,  exp2, expm1, log,
                                    log2,      log10, log1p, sin,   cos,   tan,  asin,  acos,  atan, tanh, cbrt,  erf})
    parts.push_back(function(x));
  for (const Binary function : std::initializer_list<Binary>{operator/, fmod, minimum, maximum, fmin, fmax, copysign, pow, atan2, hypot, operator==, operator!=, operator<, operator<=})
    parts.push_back(function(x, y));
  for (const Binary function : std::initializer_list<Binary>{floor_divide, operator%, operator&, operator|, operator^, operator<<, operator>>})
    parts.push_back(function(~whole, whole >> 2));
  for (const Edge edge : {Edge::clamp, Edge::wrap, Edge::mirror, Edge::zero}) parts.push_back(shift(x, 2, 0, edge));
  const auto halve = [](const std::vector<Array>& carried) { return std::vector{carried[0] / 2}; };
  parts.insert(parts.end(), {exp(cast(x, DType::float32)), cumulative_sum(x), sliding_max(x, 1), sort(x), argsort(x),
                             scatter_add(x, whole % 3, y), real(ifft(fft(x) * y)), iterate(3, {x}, halve)[0],
                             concatenate_batches(2, [&](const Array& k) { return compact(x, x > 0.5 * k); }),
                             x * product(x) + min(x) * argmax(x) + argmin(x) * max(x) + median(x)});
  const auto is_large = [](const std::vector<Array>& carried, const Array&) { return carried[0] > 0.3; };
  parts.push_back(while_loop({x}, is_large, [&](const auto& carried, const Array&) { return halve(carried); })[0]);
  parts.push_back(fold(x, y, [](const Array& total, const Array& row) { return total * row + 1; }));
  for (Array& part : parts) part = cast(part, DType::float64);
  std::vector<std::pair<std::string, Array>> outputs;
  for (const Array& part : parts) outputs.emplace_back(std::to_string(outputs.size()), part);
  return {{x}, outputs};
}

TEST(SavedPrograms, VersionOneStillMeansTheSameInEveryOperation) {
  std::ostringstream text;
  text << std::ifstream(SAVED_PROGRAMS "/version-1-everything.json").rdbuf();
  const std::vector<double> x{0.7, 0.2, 0.9, 0.4, 0.55};
  const Results got = compile(Program::load(text.str()), Device("reference")).run({{"x", x}});
  for (const auto& [name, wanted] : compile(everything(), Device("reference")).run({{"x", x}}).outputs)
    EXPECT_THAT(got[name].to_vector<double>(),
                ::testing::Pointwise(::testing::DoubleNear(1e-6), wanted.to_vector<double>()))
        << name;
}

// As is saved/version-2.json, which has what that version added.
Program with_regions() {
  const Array x = input("x", DType::float64, {"n"});
  const Array swept = for_loop(1, x.extent(0), x, [](const Extent& i, const Array& y) {
    const Array before = take(y, i - 1);
    return branch(before > 0.5, [&] { return update(y, {i}, take(y, i) - before); }, [&] { return y; });
  });
  const Array kept = concatenate_batches(2, [&](const Array& k) { return compact(x, x > 0.5 * k); });
  return {{x}, {{"swept", swept}, {"kept", kept}, {"set", update_at(x, {array({3, 0})}, sum(x))}}};
}

TEST(SavedPrograms, VersionTwoStillMeansTheSame) {
  std::ostringstream text;
  text << std::ifstream(SAVED_PROGRAMS "/version-2.json").rdbuf();
  const std::vector<double> x{0.75, 0.25, 1.0, 0.5, 0.625};
  for (const Program& program : {Program::load(text.str()), with_regions()}) {
    const Results got = compile(program, Device("reference")).run({{"x", x}});
    EXPECT_EQ(got["swept"].to_vector<double>(), (std::vector{0.75, -0.5, 1.0, -0.5, 0.625}));
    EXPECT_EQ(got["kept"].to_vector<double>(), (std::vector{0.75, 0.25, 1.0, 0.5, 0.625, 0.75, 1.0, 0.625}));
    EXPECT_EQ(got["set"].to_vector<double>(), (std::vector{3.125, 0.25, 1.0, 3.125, 0.625}));
  }
}

TEST(SavedPrograms, ALoopOfVersionOneMustBeWhole) {
  std::ostringstream text;
  text << std::ifstream(SAVED_PROGRAMS "/version-1-everything.json").rdbuf();
  EXPECT_REFUSED(Program::load(replaced(text.str(), "\"again\"", "\"repeat\"")), "cannot load the program");
  EXPECT_REFUSED(Program::load(replaced(text.str(), "\"version\":1", "\"version\":2")), "cannot load the program");
}

TEST(SavedPrograms, FaultsAreNamed) {
  const std::string saved = sample().save();
  EXPECT_REFUSED(Program::load("{}"), "not a saved Weft program");
  EXPECT_REFUSED(Program::load(saved.substr(0, 100)), "parse error");
  EXPECT_REFUSED(Program::load(std::string(1000, '[')), "nested more than 16 deep");
  EXPECT_REFUSED(Program::load(replaced(saved, "\"version\":2", "\"version\":7")),
                 "format version 7, and this Weft reads versions 1 to 2");
  EXPECT_REFUSED(Program::load(replaced(saved, "\"fma\"", "\"fmb\"")), "there is no operation 'fmb'");
  EXPECT_REFUSED(Program::load(replaced(saved, "\"fma\"", "\"add\"")), "add takes 2 operands");
}

void expect_wrong_numbers_refused_or_harmless(const std::string& saved) {
  int refused = 0;
  for (std::size_t at = saved.find_first_of("0123456789"); at != std::string::npos;
       at = saved.find_first_of("0123456789", at + 1)) {
    for (const char digit : {'0', '3', '9'}) {
      std::string damaged = saved;
      damaged[at] = digit;
      try {
        EXPECT_FALSE(Program::load(damaged).to_string().empty());
      } catch (const InputError&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 100);
}

TEST(SavedPrograms, AnyWrongNumberIsRefusedOrHarmless) {
  expect_wrong_numbers_refused_or_harmless(sample().save());
  expect_wrong_numbers_refused_or_harmless(with_regions().save());
}

}  // namespace
}  // namespace weft::testing
