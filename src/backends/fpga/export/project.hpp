// A program as a folder of Verilog that builds without Weft.
#pragma once

#include <string_view>
#include <vector>

#include "ir/program.hpp"
#include "weft/fpga.hpp"

namespace weft::fpga {

std::vector<SourceFile> make_project(const ir::Program& program, std::string_view name, const FpgaOptions& options);

}  // namespace weft::fpga
