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

TEST(SavedPrograms, FaultsAreNamed) {
  const std::string saved = sample().save();
  EXPECT_REFUSED(Program::load("{}"), "not a saved Weft program");
  EXPECT_REFUSED(Program::load(saved.substr(0, 100)), "parse error");
  EXPECT_REFUSED(Program::load(std::string(1000, '[')), "nested more than 16 deep");
  EXPECT_REFUSED(Program::load(replaced(saved, "\"version\":1", "\"version\":7")),
                 "format version 7, and this Weft reads version 1");
  EXPECT_REFUSED(Program::load(replaced(saved, "\"fma\"", "\"fmb\"")), "there is no operation 'fmb'");
  EXPECT_REFUSED(Program::load(replaced(saved, "\"fma\"", "\"add\"")), "add takes 2 operands");
}

TEST(SavedPrograms, AnyWrongNumberIsRefusedOrHarmless) {
  const std::string saved = sample().save();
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

}  // namespace
}  // namespace weft::testing
