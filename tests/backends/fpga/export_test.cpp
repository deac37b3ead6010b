// Exported Verilog, linted, simulated and synthesised with no Weft.
#include <fmt/core.h>

#include <regex>

#include "backends/fpga/simulation.hpp"
#include "support/collatz.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using enum DType;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class Folder {
 public:
  Folder(const Program& program, std::string_view name, const FpgaOptions& options) {
    for (const SourceFile& file : export_fpga(program, name, options)) {
      std::filesystem::create_directories((scratch / file.name).parent_path());
      scratch.write(file.name, file.text);
    }
  }

  bool makes(const std::string& target) const {
    return std::system(fmt::format("make -C '{0}' {1} >'{0}/log' 2>&1", scratch.folder().string(), target).c_str()) ==
           0;
  }
  std::string log() const { return scratch.read("log"); }

  Scratch scratch;
};

// A stencil, and a loop over a table.
Program small_program() {
  const Array x = input("x\n`endif */", int32, {"h", "w"});
  const Array table = input("table", int32, {"n"});
  const Array edges = x - shift(x, 1, 0, Edge::clamp) * shift(x, -1, 1, Edge::clamp);
  const auto mix = [](const Array& total, const Array& element) { return total * 3 + element; };
  const Array gain = cast(tanh(parameter("a \"gain\"", 0.5)) * 100, int32);
  return program_of(
      {x, table},
      {edges * gain, fold(table, require(table, Array(table.size()) > 1, "only {}", {table.size()}), mix) > 9,
       take(array({5, 6, 7}), table, 0, Edge::clamp)});
}

TEST(Export, HasATestBenchThatPassesAndFindsAFault) {
  const Folder folder(small_program(), "2 - steps", {.lanes = 3, .synthesis = false});
  ASSERT_TRUE(folder.makes("test")) << folder.log();
  EXPECT_THAT(folder.log(), AllOf(HasSubstr("cycles with random stalls"), HasSubstr("PASS")));

  EXPECT_THAT(folder.log(), Not(HasSubstr("warning")));
  const std::string sample = folder.scratch.read("bench/sample.h");
  folder.scratch.write("bench/sample.h",
                       std::regex_replace(sample, std::regex(R"(array0\[\] = \{\n  \d)"), "array0[] = {\n  9"));
  EXPECT_FALSE(folder.makes("test"));
  EXPECT_THAT(folder.log(), AllOf(HasSubstr("result 0: element 0 differs"), HasSubstr("FAIL"), Not(HasSubstr("PASS"))));

  folder.scratch.write("bench/sample.h", std::regex_replace(sample, std::regex(R"(array1, \{24\})"), "array1, {1}"));
  EXPECT_FALSE(folder.makes("test"));
  EXPECT_THAT(folder.log(), HasSubstr("only 1\nFAIL"));
  EXPECT_FALSE(folder.makes("test CYCLES=100"));
  EXPECT_THAT(folder.log(), HasSubstr("the board has given up waiting"));
}

TEST(Export, ReportsWhatYosysCounts) {
  const Array x = input("x\n`endif */", int32, {"n"});
  const Folder folder(program_of({x}, {x * shift(x, 1, 0, Edge::zero)}), "small", {.depth = 512});
  const std::string report = folder.scratch.read("report.md");
  EXPECT_THAT(report, ContainsRegex(R"(`small_top` \| \| \| [1-9][0-9]{3} \| [1-9][0-9]+ \| 3 \| [1-9])"));
  EXPECT_THAT(report, ContainsRegex(R"(`small_top_k0` \| [0-9]+ \| 1 \| [1-9][0-9]{2} \| [1-9][0-9]+ \| 3 \|)"));
  EXPECT_THAT(report, AllOf(HasSubstr("has run on a board"), HasSubstr("\n    `endif */"), Not(HasSubstr("\n`endif"))));
}

TEST(Export, IsCleanToTheLinter) {
  const Array image = input("image", uint8, {"H", "W", 3});
  const Array atoms = input("atoms", float32, {"N", 4});
  const Array x = input("x", float64, {"n"});
  const Shape grid{extent_named("nx", 9), extent_named("ny", 9), extent_named("nz", 9)};
  for (const Program& program :
       {nbody_program(), match_program(), program_of({image}, {library::blur(image, 1.0, 2)}),
        program_of({atoms}, {library::charge_map(atoms, array({0.0, 0.0, 0.0}), grid, 0.5)}),
        program_of({}, {library::price({.asian = true}, extent_named("steps", 8), extent_named("paths", 100), 0)}),
        program_of({x}, {cast(floor(sqrt(x) / x), uint8) << cast(x, uint8), sin(cast(x, float32)), exp(x),
                         (cast(x, uint32) >> 40) > cast(x, uint32)})}) {
    const Folder folder(program, "linted", {.synthesis = false});
    EXPECT_TRUE(folder.makes("lint")) << folder.log();
  }
}

TEST(Export, RefusesWhatItCannotTest) {
  const Array x = input("x", float32, {"n"});
  const Program choosy = program_of({x}, {require(x, x > 10, "x must be over 10") * 2});
  EXPECT_REFUSED(export_source(choosy, "fpga", "p"),
                 "the test bench needs sample inputs, since those made up for it will not do: x must");
  EXPECT_REFUSED(export_source(program_of({x}, {x[0] * 2}), "fpga", "p"),
                 "no part of the program becomes an FPGA core");
  const Array matrix = input("matrix", float64, {"n", "n"});
  EXPECT_REFUSED(export_source(program_of({matrix}, {solve(matrix, matrix * 2)}), "fpga", "p"), "which takes LAPACK");
  const Array whole = input("whole", int32, {"n"});
  EXPECT_REFUSED(export_source(program_of({whole}, {collatz_steps(whole)}), "fpga", "p"),
                 "will not do: a loop has not ended after");
  std::vector<float> sample{11, 12};
  EXPECT_THAT(export_fpga(choosy, "p", {.synthesis = false, .sample = {{"x", sample}}}).back().text,
              HasSubstr("Synthesis was not asked for"));
  const Variables path("PATH", "/nowhere");
  EXPECT_ERROR(RunError, export_fpga(choosy, "p", {.sample = {{"x", sample}}}),
               "install Yosys, or export with no synthesis");
}

// The script fails on a latch.
TEST(Synthesis, MapsTheNbodyPipeline) {
  const Folder folder(nbody_program(), "nbody", {});
  EXPECT_THAT(folder.scratch.read("report.md"), ContainsRegex(R"(for each iteration \| [0-9]{5} \| [0-9]{5} \|)"));
  EXPECT_TRUE(folder.makes("test")) << folder.log();
}

TEST(Synthesis, MapsTheMatcher) {
  const Folder folder(match_program(), "match", {});
  EXPECT_THAT(folder.scratch.read("report.md"), ContainsRegex(R"(for each iteration \| [0-9]{4} \| [0-9]{4} \|)"));
  EXPECT_TRUE(folder.makes("test")) << folder.log();
}

}  // namespace
}  // namespace weft::testing
