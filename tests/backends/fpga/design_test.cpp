// What becomes hardware, and what does not. Nothing here is built.
#include "backends/fpga/design/design.hpp"

#include "api/handles.hpp"
#include "backends/fpga/design/describe.hpp"
#include "backends/fpga/simulation.hpp"
#include "compiler/planner.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using enum DType;
using ::testing::AllOf;
using ::testing::HasSubstr;

// Without probes, the design does not refer to its plan.
fpga::Design design_of(const Program& program, int lanes = 1, int ring = 1) {
  fpga::Chip chip = fpga::chip_with(lanes, 4096, 4096);
  chip.ring = ring;
  return fpga::make_design(compiler::make_plan(api::Handles::of(program), fpga::machine()), chip, fpga::Probes::none);
}

std::vector<fpga::Core> cores_of(const fpga::Design& design) {
  std::vector<fpga::Core> cores;
  for (const fpga::Part& part : design.parts) {
    if (part.core) cores.push_back(*part.core);
  }
  return cores;
}

std::string description_of(const Array& x, const Array& result) {
  return describe(design_of(program_of({x}, {result})));
}

std::ptrdiff_t count_of(const fpga::Core& core, ir::Op op) {
  return std::ranges::count(core.timing.order, op, [&](ir::Expr expr) { return core.circuit.graph[expr].op; });
}

TEST(Design, OfABlurIsOneCoreThatReadsEachPixelOnce) {
  const Array image = input("image", float32, {"H", "W"});
  for (const Edge edge : {Edge::clamp, Edge::mirror, Edge::wrap, Edge::zero}) {
    const fpga::Design design = design_of(program_of({image}, {library::blur(image, 2.0, 8, edge)}));
    ASSERT_EQ(cores_of(design).size(), 1);
    const fpga::Core core = cores_of(design)[0];
    EXPECT_EQ(reads_of(core).size(), 1);
    EXPECT_EQ(count_of(core, ir::Op::fma), 2 * 17);
    EXPECT_THAT(describe(design), HasSubstr("16 line buffers"));
  }
}

TEST(Design, OfNbodyReadsEachOtherBodyOnceForAllLanes) {
  const fpga::Design design = design_of(nbody_program(), 4);
  const fpga::Core core = cores_of(design).back();
  EXPECT_EQ(reads_of(core).size(), 4 + 4 * 7);
  EXPECT_EQ(count_of(core, ir::Op::sqrt), 4);
  EXPECT_LE(core.timing.slots, 32);
  EXPECT_GT(core.timing.latency, 100);
}

TEST(Design, CutsAChainOnlyWhereTheEdgesWouldBeWrong) {
  const Array x = input("x", float32, {"n"});
  const auto thrice = [&](Edge edge) {
    const auto smooth = [&](const Array& y) { return correlate(y, array({1.0F, 2.0F, 3.0F}), {.edge = edge}); };
    return design_of(program_of({x}, {smooth(smooth(smooth(x)))}));
  };
  EXPECT_EQ(cores_of(thrice(Edge::wrap)).size(), 1);
  EXPECT_EQ(cores_of(thrice(Edge::zero)).size(), 1);
  const fpga::Design clamped = thrice(Edge::clamp);
  EXPECT_EQ(cores_of(clamped).size(), 2);
}

TEST(Design, HasOneModuleForCoresThatAreAlike) {
  const Array x = input("x", float32, {"n"});
  const Array y = input("y", float32, {"m"});
  const fpga::Design design = design_of(program_of({x, y}, {x * x, y * y}));
  EXPECT_EQ(design.modules.size(), 1);
  EXPECT_THAT(describe(design), HasSubstr("runs on the core of k0"));
}

TEST(Design, ListsWhereEachPartRuns) {
  const Array x = input("x", float32, {"n"});
  EXPECT_THAT(description_of(x, sum(x * x)),
              AllOf(HasSubstr("is a core with"), HasSubstr("streams into the reducer of float sums")));
  EXPECT_THAT(description_of(x, compact(x, x > 0)), HasSubstr("streams into the scanner"));
  EXPECT_THAT(description_of(x, cumulative_sum(x)), HasSubstr("is the sequencer's: it is a scan of floats"));
  EXPECT_THAT(description_of(x, tanh(iota(100, float32))), HasSubstr("it is a small table of a maths function"));
}

TEST(Design, ListsWhatCrossesTheBus) {
  const Array x = input("x", float32, {"n", 3});
  EXPECT_THAT(
      description_of(x, sum(x * tanh(parameter("gain", 1.0F)))),
      AllOf(HasSubstr("in: parameters and extents: 16 bytes\n  in: x: 12 * n bytes\n  out: result 0: 4 bytes\n"),
            HasSubstr("each value of tanh, which the host computes")));
}

TEST(Design, ListsTheLinksAndWhatCrossesThem) {
  const std::vector<fpga::Link> links{{10, 8}, {20, 64}};
  EXPECT_THAT(
      describe(design_of(nbody_program(), 1, 2), links),
      AllOf(HasSubstr("link 1 joins FPGA 1 and FPGA 0, both ways, with a latency of 20 cycles and a width of 64 bits"),
            HasSubstr("goes round the ring"), ::testing::Not(HasSubstr("a halo"))));
  EXPECT_THAT(describe(design_of(heat_program(), 1, 2), links), HasSubstr("a halo of 1 row of %"));
}

TEST(Design, RefusesByNameWhatHasNoHardware) {
  const Array x = input("x", float32, {"n"});
  EXPECT_REFUSED(description_of(x, tanh(x)), "an FPGA core has no hardware for 'tanh' of float32");
  EXPECT_REFUSED(description_of(x, log(cast(x, float64))), "no hardware for 'log' of float64");
  EXPECT_REFUSED(description_of(x, fmod(x, 3)), "no hardware for 'rem' of float32");
  EXPECT_REFUSED(description_of(x, fft(x)), "an FPGA core has no Fourier transform");
  EXPECT_REFUSED(design_of(program_of({x}, {library::denoise(x, {.wavelet = "db10"})}), 64),
                 "too many for an FPGA core");
}

TEST(Settings, OutOfBoundsAreRefused) {
  EXPECT_REFUSED(Simulation({.lanes = 0}), "an FPGA core has 1 to 64 lanes, not 0");
  EXPECT_REFUSED(Simulation({.depth = 1}), "an FPGA core's depth is 2 to 16777216, not 1");
  EXPECT_REFUSED(Simulation({.stalls = 100}), "WEFT_FPGA_STALLS is a percentage of 0 to 95, not 100");
  EXPECT_REFUSED(Simulation({.ring = 2, .links = "0:8"}), "WEFT_FPGA_LINKS has '0:8', not LATENCY:WIDTH");
  EXPECT_REFUSED(Simulation({.ring = 3, .links = "1:8,2:8"}), "has 2 links; give one, or all 3 of the ring");
  EXPECT_REFUSED(Device("fpga-sim:0,fpga-sim:2"), "the devices of a ring are numbered in order");
  const Variables lanes("WEFT_FPGA_LANES", "4x");
  EXPECT_REFUSED(Device("fpga-sim"), "WEFT_FPGA_LANES is '4x', not a whole number");
}

TEST(Settings, NameTheToolThatIsMissing) {
  {
    const Variables compiler("WEFT_FPGA_CXX", "no-such-compiler");
    EXPECT_ERROR(RunError, Device("fpga-sim"), "fpga-sim needs a C++ compiler");
  }
  const Variables path("PATH", "/nowhere");
  EXPECT_ERROR(RunError, Device("fpga-sim"), "fpga-sim needs Verilator 5: cannot start verilator");
}

}  // namespace
}  // namespace weft::testing
