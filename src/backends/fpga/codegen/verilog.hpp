// A core as a Verilog module.
#pragma once

#include <string>
#include <string_view>

#include "backends/fpga/codegen/core.hpp"

namespace weft::fpga {

/// `graph` is the program's. The text depends only on the circuit, so kernels that apply the same operations to
/// different arrays share a module.
std::string write_verilog(const ir::Graph& graph, const Core& core, std::string_view name, const Chip& chip,
                          int word_bits);

}  // namespace weft::fpga
