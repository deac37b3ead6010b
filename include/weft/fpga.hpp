// A program as pipelined Verilog. docs/fpga.md tells what is made, and how to drive it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "weft/arguments.hpp"
#include "weft/source.hpp"

namespace weft {

struct FpgaOptions {
  /// The elements that a core takes in each clock cycle: 1 to 64.
  int lanes = 1;
  /// The longest line of a stencil: 2 to 2^24. The memory on the chip holds eight times as many elements.
  std::int64_t depth = 4096;
  /// Whether to run Yosys, for the report's LUTs, registers, DSPs and memories.
  bool synthesis = true;
  /// What the test bench runs on. With none, small inputs are made up.
  std::vector<Argument> sample{};
};

/// The program's design in Verilog, its host library, a test bench, a synthesis script and a report. A file's name may
/// have a folder in it. `export_source` with the target "fpga" is this with the default options.
std::vector<SourceFile> export_fpga(const Program& program, std::string_view name, const FpgaOptions& options = {});

}  // namespace weft
