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
  EXPECT_EQ(scratch.read("log0"), "k0 elements 3000 passes 3000 cycles 3016\n");
  EXPECT_NE(scratch.read("log50"), scratch.read("log0"));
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
  EXPECT_THAT(scratch.read("out"),
              AllOf(HasSubstr("is a core with a latency of"), HasSubstr("stays on the host: it is a reduction")));
  EXPECT_THAT(output_of("explain nbody --emit verilog"),
              AllOf(HasSubstr("module k1 ("), HasSubstr("module weft_float_fma #(")));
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
  EXPECT_THAT(scratch.read("made/report.md"), HasSubstr("| `fan_scale_add_k0` | 15 | 1/2 |"));
  EXPECT_THAT(scratch.read("made/rtl/fan_scale_add_k0.v"), HasSubstr("input  wire [127:0] s_axis_in0_tdata"));
  EXPECT_EQ(std::ranges::count(scratch.read("made/bench/fan_scale_add_k0_in0.hex"), '\n'), 5);
}

}  // namespace
}  // namespace weft::testing
