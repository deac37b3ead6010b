// A design's AXI4-Lite port, as another master than the device's may use it.
#include "api/handles.hpp"
#include "backends/fpga/sim/model.hpp"
#include "backends/fpga/simulation.hpp"
#include "compiler/planner.hpp"

namespace weft::testing {
namespace {

constexpr int okay = 0;
constexpr int slave_error = 2;
constexpr std::uint32_t is_waiting = 1U << 31;

fpga::Design counting_design() {
  const Program program = program_of({}, {iota(extent_named("n", 100), DType::int32) * 3});
  return make_design(compiler::make_plan(api::Handles::of(program), fpga::machine()), fpga::chip_with(1, 2, 1024),
                     fpga::Probes::none);
}

class Registers : public ::testing::Test {
 protected:
  Registers() { wait(20); }

  // The data comes before the address, and the answer is taken late.
  int write(std::uint32_t address, std::uint32_t value, int strobes = 0xf) {
    model.pin<std::uint32_t>("s_axi_wdata") = value;
    model.pin("s_axi_wstrb") = strobes;
    model.pin("s_axi_wvalid") = 1;
    wait();
    model.pin<std::uint32_t>("s_axi_awaddr") = address;
    handshake("s_axi_awvalid", "s_axi_awready");
    model.pin("s_axi_wvalid") = 0;
    wait();
    const int response = model.pin("s_axi_bresp");
    handshake("s_axi_bready", "s_axi_bvalid");
    return response;
  }

  std::uint32_t read(std::uint32_t address) {
    model.pin<std::uint32_t>("s_axi_araddr") = address;
    handshake("s_axi_arvalid", "s_axi_arready");
    model.pin<std::uint32_t>("s_axi_araddr") = 0x1000;
    wait();
    const std::uint32_t value = model.pin<std::uint32_t>("s_axi_rdata");
    handshake("s_axi_rready", "s_axi_rvalid");
    return value;
  }

  void wait(int cycles = 3) {
    while (cycles-- > 0) model.tick();
  }

  fpga::Design design = counting_design();
  std::uint32_t of_n = 8 + 8 * design.code.variables.begin()->second;
  fpga::Simulator simulator = fpga::Verilator({}).build(write_design(design, "top"), ports_of(design));
  fpga::Model model{simulator};

 private:
  void handshake(const std::string& own, const std::string& other) {
    model.pin(own) = 1;
    for (int waited = 0; waited < 5 && model.pin(other) == 0; ++waited) model.tick();
    EXPECT_EQ(model.pin(other), 1) << other;
    model.tick();
    model.pin(own) = 0;
  }
};

TEST_F(Registers, TakeWholeWordsAndRefuseOtherAddresses) {
  EXPECT_EQ(write(of_n, 0x11223344), okay);
  EXPECT_EQ(write(of_n + 4, 5), okay);
  EXPECT_EQ(write(of_n, 0xaabbccdd, 0b0101), slave_error);
  EXPECT_EQ(write(4, 0), slave_error);
  EXPECT_EQ(write(8 + 8 * design.code.registers, 0), slave_error);
  EXPECT_EQ(read(of_n), 0x11223344);
  EXPECT_EQ(read(of_n + 4), 5);
}

TEST_F(Registers, HoldStillDuringARunWhichAResetEnds) {
  EXPECT_EQ(read(0), is_waiting);
  EXPECT_EQ(write(of_n, 900), okay);
  EXPECT_EQ(write(of_n + 4, 0), okay);
  EXPECT_EQ(write(0, 1), okay);
  wait(800);
  EXPECT_EQ(read(0) & is_waiting, 0);
  EXPECT_EQ(write(of_n, 7), slave_error);

  EXPECT_EQ(write(0, 2), okay);
  wait(20);
  EXPECT_EQ(read(0), is_waiting);
  EXPECT_EQ(read(of_n), 900);
  EXPECT_EQ(write(0, 1), okay);
  wait(3000);
  EXPECT_TRUE(std::holds_alternative<fpga::request::Send>(design.code.requests.at(read(0) - is_waiting).what));
}

}  // namespace
}  // namespace weft::testing
