// A core's AXI4-Lite port, as another master than the device's may use it.
#include "api/handles.hpp"
#include "backends/fpga/codegen/design.hpp"
#include "backends/fpga/sim/model.hpp"
#include "backends/fpga/simulation.hpp"
#include "compiler/planner.hpp"

namespace weft::testing {
namespace {

constexpr int okay = 0;
constexpr int slave_error = 2;

fpga::Module counting_module() {
  const Program program = program_of({}, {iota(extent_named("n", 100), DType::int32) * 3});
  const fpga::Design design =
      make_design(compiler::make_plan(api::Handles::of(program), fpga::machine()), fpga::chip_with(1, 2));
  const fpga::Core& core = *cores_of(design).at(0)->core;
  return {write_verilog(design.program.graph, core, fpga::Module::name), ports_of(design.program.graph, core)};
}

class Registers : public ::testing::Test {
 protected:
  // The data comes before the address, and the answer is taken late.
  int write(std::uint16_t address, std::uint32_t value, int strobes = 0xf) {
    model.pin<std::uint32_t>("s_axi_wdata") = value;
    model.pin("s_axi_wstrb") = strobes;
    model.pin("s_axi_wvalid") = 1;
    wait();
    model.pin<std::uint16_t>("s_axi_awaddr") = address;
    handshake("s_axi_awvalid", "s_axi_awready");
    model.pin("s_axi_wvalid") = 0;
    wait();
    const int response = model.pin("s_axi_bresp");
    handshake("s_axi_bready", "s_axi_bvalid");
    return response;
  }

  std::uint32_t read(std::uint16_t address) {
    model.pin<std::uint16_t>("s_axi_araddr") = address;
    handshake("s_axi_arvalid", "s_axi_arready");
    model.pin<std::uint16_t>("s_axi_araddr") = 0x1000;
    wait();
    const std::uint32_t value = model.pin<std::uint32_t>("s_axi_rdata");
    handshake("s_axi_rready", "s_axi_rvalid");
    return value;
  }

  void wait(int cycles = 3) {
    while (cycles-- > 0) model.tick();
  }

  fpga::Module module = counting_module();
  fpga::Simulator simulator = fpga::Verilator({}).build({&module, 1});
  fpga::Model model{simulator.entries[0], module.ports};

 private:
  void handshake(const std::string& own, const std::string& other) {
    model.pin(own) = 1;
    for (int waited = 0; waited < 5 && model.pin(other) == 0; ++waited) model.tick();
    EXPECT_EQ(model.pin(other), 1) << other;
    model.tick();
    model.pin(own) = 0;
  }
};

TEST_F(Registers, TakeSingleBytesAndRefuseOtherAddresses) {
  EXPECT_EQ(write(0x20, 0x11223344), okay);
  EXPECT_EQ(write(0x20, 0xaabbccdd, 0b0101), okay);
  EXPECT_EQ(write(0x24, 0), slave_error);
  EXPECT_EQ(write(0x08, 0), slave_error);
  EXPECT_EQ(read(0x20), 0x11bb33dd);
  EXPECT_EQ(read(0x24), 0);
}

TEST_F(Registers, HoldStillDuringARunAndCountIt) {
  EXPECT_EQ(write(0x20, 49), okay);
  EXPECT_EQ(read(0x00), 0);
  EXPECT_EQ(write(0x00, 1), okay);
  wait(100);
  EXPECT_EQ(read(0x00), 1);
  EXPECT_EQ(write(0x20, 7), slave_error);
  EXPECT_EQ(write(0x00, 1), slave_error);

  model.pin("m_axis_out_tready") = 1;
  wait(100);
  EXPECT_EQ(read(0x00), 0);
  EXPECT_EQ(read(0x10), 50);
  EXPECT_GT(read(0x08), 150);
  EXPECT_EQ(read(0x20), 49);
}

}  // namespace
}  // namespace weft::testing
