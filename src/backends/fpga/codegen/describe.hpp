// Designs as text for people.
#pragma once

#include <string>
#include <string_view>

#include "backends/fpga/codegen/design.hpp"

namespace weft::fpga {

/// Where each part runs, and what each core is made of.
std::string describe(const Design& design);

/// What the host must put in the core's registers and streams, and what it gets.
std::string describe_ports(const ir::Program& program, const Core& core);

/// Like "1/4" or "1 for each iteration".
std::string cycles_per_element(const Core& core);

/// The cores, and the modules of the library that they use.
std::string list_verilog(const Design& design);

}  // namespace weft::fpga
