// Axes, grids and units, from the input's file through a graph to the output's.
#include <fmt/format.h>

#include "services/command/command.hpp"

namespace weft::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class Labels : public Command {
 protected:
  void SetUp() override {
    std::mt19937 random(3);
    std::string rows;
    for (int k = 0; k < 256; ++k)
      rows += fmt::format("{},{}\n", 400 + k / 4.0, 50 + random() % 9 + 900 * std::exp(-(k - 99) * (k - 99) / 8.0));
    scratch.write("s.csv", "mz,counts\n" + rows);
    scratch.write("m.pqr", "ATOM 1 N ALA 1 10.0 20.0 30.0 1.000 1.5\n");
  }

  struct Step {
    std::string node, input, output;
  };

  static Step use(const std::string& name, const std::string& input, const std::string& output,
                  const std::string& set = "") {
    return {fmt::format(R"({{"use": "{}", "set": {{{}}}}})", name, set), input, output};
  }
  static Step kernel(const std::string& name) { return {R"({"kernel": ")" + name + "\"}", "x", "y"}; }

  /// Writes g.json, in which each step feeds the next.
  void chain(const std::vector<Step>& steps) const {
    const auto with_body = [](const char* body, const char* in, const char* out) {
      return fmt::format(R"({{"body": "{}", "io": {{"x": {{"data": "{}", "type": "InputPoint"}},
                             "y": {{"data": "{}", "type": "OutputPoint"}}}}}})",
                         body, in, out);
    };
    std::vector<std::string> nodes;
    std::vector<std::string> arrows;
    for (std::size_t k = 0; k < steps.size(); ++k) {
      nodes.push_back(fmt::format("[{}, {}]", k, steps[k].node));
      if (k > 0)
        arrows.push_back(fmt::format(R"({{"output": [{}, "{}"], "input": [{}, "{}"]}})", k - 1, steps[k - 1].output, k,
                                     steps[k].input));
    }
    scratch.write(
        "g.json",
        fmt::format(R"({{"kernels": {{"twice": {}, "halve": {}, "negate": {}}}, "nodes": [{}], "arrows": [{}]}})",
                    with_body("int i = get_global_id(0); y[i] = 2 * x[i];", "double", "double"),
                    with_body("int i = get_global_id(0); y[i] = x[i].x;", "double2", "double"),
                    with_body("int i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0)"
                              " + get_global_id(0); y[i] = -x[i];",
                              "float", "float"),
                    fmt::join(nodes, ","), fmt::join(arrows, ",")));
  }

  const Step denoise = use("denoise", "signal", "denoised", R"("threshold": 1)");
  const Step peaks = use("peaks", "signal", "peaks", R"("snr": 50)");
  const Step copy = use("copy", "input", "output");
  const Step map = use("charge-map", "atoms", "potential", R"("spacing": 2, "units": "kT/e")");
};

TEST_F(Labels, PeaksHaveTheirMassesAfterAnyPointwiseNodes) {
  for (const std::vector<Step>& steps : {std::vector{denoise, peaks}, {kernel("twice"), copy, peaks, copy}}) {
    chain(steps);
    output_of("run g.json s.csv -o p.csv");
    EXPECT_THAT(scratch.read("p.csv"), AllOf(StartsWith("spectrum,mz,intensity,snr\n"), HasSubstr("\n0,424.75,")));
  }
}

TEST_F(Labels, ATransformIsPlottedAgainstFrequency) {
  chain({use("fft", "signal", "spectrum"), use("absolute", "x", "y")});
  output_of("run g.json s.csv -o p.svg");
  EXPECT_THAT(scratch.read("p.svg"), HasSubstr("frequency (1 / mz)"));
}

TEST_F(Labels, AnOperationKeepsASignalsAxis) {
  scratch.write("t.csv", "time,volts\n1,5\n2,7\n");
  output_of("run scale t.csv -o y.csv");
  EXPECT_EQ(scratch.read("y.csv"), "time,volts\n1,10\n2,14\n");
}

TEST_F(Labels, TwoFilesMeetInAnOperationIfTheirLengthsAgree) {
  scratch.write("a.csv", "t,v\n1,5\n2,7\n");
  scratch.write("b.csv", "1\n3\n");
  output_of("run subtract a.csv b.csv -o y.csv");
  EXPECT_EQ(scratch.read("y.csv"), "t,v\n1,4\n2,4\n");
  expect_refusal("weft run subtract s.csv b.csv", "do not broadcast (256 is not 2)");
}

TEST_F(Labels, EachOutputOfAGraphGoesThroughItsOwnFileOfSpectra) {
  scratch.write("a.mgf", "BEGIN IONS\n10 1\n11 2\nEND IONS\nBEGIN IONS\n20 5\nEND IONS\n");
  scratch.write(
      "g.json",
      R"({"nodes": [[0, {"use": "scale"}], [1, {"use": "sum"}], [2, {"use": "maximum"}], [3, {"use": "scale"}]],
                              "arrows": [{"output": [0, "y"], "input": [1, "x"]}, {"output": [0, "y"], "input": [2, "x"]}]})");
  EXPECT_THAT(output_of("check g.json a.mgf a.mgf"), HasSubstr("is valid"));
  output_of("run g.json a.mgf a.mgf -o sum.csv -o most.csv -o b.mzML --set 0.factor=10 --set 3.offset=1");
  EXPECT_EQ(scratch.read("sum.csv"), "spectrum,value\n0,30\n1,50\n");
  EXPECT_EQ(scratch.read("most.csv"), "spectrum,value\n0,20\n1,50\n");
  EXPECT_THAT(scratch.read("b.mzML"), HasSubstr("weft run GRAPH --set 3.offset=1, where GRAPH is node 3 (scale)"));
  output_of("run copy b.mzML --spectrum 1 -o one.csv");
  EXPECT_EQ(scratch.read("one.csv"), "m/z,intensity\n20,11\n");
  expect_refusal("weft run add a.mgf a.mgf",
                 "holds several spectra, which do not make one array; choose one with --spectrum");
  expect_refusal("weft run sum a.mgf --spectrum 2", "there is no spectrum 2; it has 2, which count from 0");
}

TEST_F(Labels, ACheckWithNoFilesDoesNotHoldItsOwnGuessesAgainstAGraph) {
  chain({copy, use("blur", "image", "blurred")});
  EXPECT_THAT(output_of("check g.json"), HasSubstr("is valid"));
  chain({denoise, use("blur", "image", "blurred")});
  EXPECT_EQ(shell("weft check g.json"), 2);
  EXPECT_THAT(scratch.read("err"), HasSubstr("0.denoised has 1 axes, but 'image' takes [H, W]"));
}

TEST_F(Labels, PeaksThatHaveLostTheirAxisAreRefusedInATable) {
  chain({denoise, kernel("halve"), peaks});
  expect_refusal("weft run g.json s.csv -o p.csv", "the peaks were found in 128 points, but the axis of s.csv has 256");
  output_of("run g.json s.csv -o p.npy");
}

TEST_F(Labels, EachOutputOfAGraphHasTheAxisOfItsOwnInput) {
  scratch.write("g.json", fmt::format(R"({{"nodes": [[0, {}], [1, {}]]}})", denoise.node, peaks.node));
  ASSERT_EQ(shell("sed 's/^4/7/' s.csv >t.csv"), 0);
  output_of("run g.json s.csv t.csv -o d.csv -o p.csv");
  EXPECT_THAT(scratch.read("d.csv"), StartsWith("mz,counts\n400,"));
  EXPECT_THAT(scratch.read("p.csv"), HasSubstr("\n0,724.75,"));
}

TEST_F(Labels, AHeaderTellsWhichColumnIsTheAxis) {
  output_of("run denoise s.csv -o wanted.csv");
  ASSERT_EQ(shell(R"(awk -F, '{ print $2 "," $1 }' s.csv >t.csv && tail -n +2 t.csv >bare.csv)"), 0);
  output_of("run denoise t.csv -o got.csv");
  EXPECT_EQ(scratch.read("got.csv"), scratch.read("wanted.csv"));
  expect_refusal("weft run denoise bare.csv", "only the second column is in order");
  output_of("run denoise bare.csv --columns 2,1 -o got.csv");
  EXPECT_TRUE(same_bits(load("got.csv"), load("wanted.csv")));
}

TEST_F(Labels, AGridAndItsUnitsTravelThroughAGraph) {
  const auto header_of = [&](const std::vector<Step>& steps) {
    chain(steps);
    output_of("run g.json m.pqr -o m.dx");
    return scratch.read("m.dx").substr(0, scratch.read("m.dx").find("object 2"));
  };
  const std::string alone = header_of({map});
  EXPECT_THAT(alone, AllOf(HasSubstr("# electrostatic potential in kT/e;"), HasSubstr("origin 5 15 25\ndelta 2 0 0")));
  EXPECT_EQ(header_of({map, copy, use("blur", "image", "blurred", R"("axes": [0, 1, 2])")}), alone);
  EXPECT_THAT(header_of({map, kernel("negate")}),
              AllOf(HasSubstr("unknown units, computed from electrostatic"), HasSubstr("origin 5 15 25\ndelta 2 0 0")));
}

TEST_F(Labels, AMapOfAnotherShapeThanItsGridIsRefused) {
  const Array volume = input("x", DType::float32, {"a", "b", "c"});
  const std::string cropped = Program({volume}, {{"y", slice(volume, 0, 1, {})}}).save();
  chain({map, {R"({"program": )" + cropped + "}", "x", "y"}});
  expect_refusal("weft run g.json m.pqr -o m.dx", "the map's place in space is lost");
  output_of("run g.json m.pqr -o m.npy");
}

TEST_F(Labels, WhatIsNotAMassProfileIsNeverProcessedAsOne) {
  ASSERT_EQ(shell("'" MAKE_SPECTRUM "' | sed 's/MS:1000514/MS:1000617/' >uv.mzML"), 0);
  output_of("run denoise uv.mzML -o same.mzML");
  EXPECT_THAT(scratch.read("err"), HasSubstr("1 of 1 spectra are not mass spectra and were passed on unchanged"));
  EXPECT_TRUE(same_bits(load("same.mzML"), load("uv.mzML")));
  output_of("run peaks uv.mzML -o p.csv");
  EXPECT_EQ(scratch.read("p.csv"), "spectrum,mz,intensity,snr\n");
}

}  // namespace
}  // namespace weft::testing
