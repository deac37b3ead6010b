// The simulated FPGA from the command line.
#include <nlohmann/json.hpp>

#include "services/command/command.hpp"

namespace weft::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

using Fpga = Command;

constexpr const char* three_nodes = GRAPHS "/fan-scale-add.json";

TEST_F(Fpga, RunsALiftedGraphAloneUnderStallsAndBesideTheProcessor) {
  save("pairs.npy", DType::float32, {3000, 2});
  const std::string run = fmt::format("run {} pairs.npy --report report.json ", three_nodes);
  output_of(run + "--device reference -o wanted.npy");
  for (const char* stalls : {"0", "50"}) {
    ASSERT_EQ(shell(fmt::format("WEFT_FPGA_STALLS={0} WEFT_FPGA_LOG=log{0} weft {1} --device fpga-sim -o got.npy",
                                stalls, run)),
              0)
        << scratch.read("err");
    EXPECT_TRUE(same_bits(load("got.npy"), load("wanted.npy")));
  }
  EXPECT_THAT(scratch.read("log0"), ::testing::MatchesRegex("k0 elements 3000 passes 3000 cycles 30[0-9]{2}\n"));
  EXPECT_EQ(nlohmann::json::parse(scratch.read("report.json"))["compiled"], 0);

  output_of(run + "--device cpu,fpga-sim --chunk 100 -o shared.npy");
  EXPECT_TRUE(same_bits(load("shared.npy"), load("wanted.npy")));
  const auto worker = nlohmann::json::parse(scratch.read("report.json"))["workers"][1];
  EXPECT_EQ(worker["device"], "fpga-sim");
  EXPECT_GT(worker["items"], 0);
}

TEST_F(Fpga, TakesRangesOfAStencilWithTheirHalo) {
  save("image.npy", DType::float32, {40, 33});
  output_of("run blur image.npy --set radius=2 -o wanted.npy");
  ASSERT_EQ(shell("WEFT_FPGA_LOG=log weft run blur image.npy --set radius=2 --device fpga-sim --chunk 10 -o got.npy"),
            0)
      << scratch.read("err");
  EXPECT_TRUE(same_bits(load("got.npy"), load("wanted.npy")));
  EXPECT_THAT(scratch.read("log"), HasSubstr("elements 330 passes 518"));
}

TEST_F(Fpga, IsExplainedWithNoTools) {
  ASSERT_EQ(shell("PATH=/nowhere weft explain price --device fpga-sim"), 0) << scratch.read("err");
  EXPECT_THAT(scratch.read("out"), AllOf(HasSubstr("is a core with a latency of"), HasSubstr("out: price: 16 bytes")));
  EXPECT_THAT(output_of("explain nbody --emit verilog"),
              AllOf(HasSubstr("module top_k1 #("), HasSubstr("module weft_float_fma #(")));
  EXPECT_THAT(output_of("explain nbody --device fpga-sim:0,fpga-sim:1"), HasSubstr("link 0 joins FPGA 0 and FPGA 1"));
  EXPECT_THAT(output_of("devices"), HasSubstr("a simulation by Verilator"));
}

TEST_F(Fpga, IsNeverChosenUnlessItIsNamed) {
  save("pairs.npy", DType::float32, {30, 2});
  output_of(fmt::format("run {} pairs.npy --device all --report report.json -o got.npy", three_nodes));
  EXPECT_THAT(scratch.read("report.json"), Not(HasSubstr("fpga")));
}

TEST_F(Fpga, RefusesByName) {
  save("signal.npy", DType::float32, {64});
  expect_refusal("weft run fft signal.npy --device fpga-sim", "an FPGA core has no Fourier transform");
  expect_refusal("weft export nbody --target fpga --lanes 65 -o made", "an FPGA core has 1 to 64 lanes, not 65");
  expect_refusal("weft export nbody --target cpu --lanes 2 -o made", "--lanes is only for --target fpga");
  expect_refusal("weft export nbody --target fgpa -o made", "did you mean 'fpga'");
}

TEST_F(Fpga, ExportsWithTheFilesAsItsSample) {
  save("pairs.npy", DType::float32, {10, 2});
  output_of(fmt::format("export {} pairs.npy --target fpga --lanes 2 --no-synthesis -o made", three_nodes));
  EXPECT_THAT(scratch.read("made/report.md"),
              ::testing::ContainsRegex(R"(`fan_scale_add_top_k0` \| [0-9]+ \| 1/2 \|)"));
  EXPECT_THAT(scratch.read("made/bench/sample.h"), HasSubstr("inputs[] = {{array0, {"));
}

TEST_F(Fpga, ARingIsCleanToTheLinter) {
  scratch.write("top.v", output_of("explain blur --device fpga-sim:0,fpga-sim:1 --emit verilog"));
  EXPECT_EQ(shell("verilator --lint-only -Wall -Wno-DECLFILENAME top.v"), 0) << scratch.read("err");
}

TEST_F(Fpga, ARingShowsItsLoopToSnapshotsAndResumesFromACheckpoint) {
  save("bodies.npy", DType::float32, {21, 7});
  const std::string run = "run nbody bodies.npy --device fpga-sim:0,fpga-sim:1 --set steps=";
  output_of(run + "2 -o two.npy");
  output_of(run + "40 -o wanted.npy --snapshot 'at{}.npy' --every 2");
  EXPECT_TRUE(same_bits(load("at2.npy"), load("two.npy")));

  const std::string resumable = run + "40 -o got.npy --checkpoint kept";
  output_of(resumable);
  scratch.write("log", "");
  ASSERT_EQ(shell("WEFT_FPGA_LOG=log weft " + resumable), 0) << scratch.read("err");
  EXPECT_TRUE(same_bits(load("got.npy"), load("wanted.npy")));
  EXPECT_EQ(scratch.read("log"), "");
}

// The stand-in for a compiler notes that it has begun, and then hangs.
TEST_F(Fpga, AKilledBuildLeavesNothingBehind) {
  scratch.write(
      "cxx",
      "#!/bin/sh\n[ \"$1\" = --version ] && echo slow && exit\ntouch \"$TMPDIR/own\" \"$BEGUN\"\nexec sleep 60\n");
  save("pairs.npy", DType::float32, {30, 2});
  const std::string wait = "for _ in $(seq 600); do {} && break; sleep 0.1; done; ";
  ASSERT_EQ(
      shell(
          fmt::format(
              "chmod +x cxx; mkdir tmp; BEGUN=$PWD/begun TMPDIR=$PWD/tmp WEFT_FPGA_CXX=$PWD/cxx '{}' run {} pairs.npy "
              "-o got.npy --device fpga-sim & ",
              WEFT_COMMAND, three_nodes) +
          fmt::format(fmt::runtime(wait), "[ -e begun ]") + "ls tmp >before; kill -KILL $!; " +
          fmt::format(fmt::runtime(wait), "rmdir tmp") + "[ ! -e tmp ]"),
      0);
  EXPECT_THAT(scratch.read("before"), HasSubstr("weft-"));
}

}  // namespace
}  // namespace weft::testing
