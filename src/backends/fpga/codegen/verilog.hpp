// A core as a Verilog module.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backends/fpga/codegen/core.hpp"

namespace weft::fpga {

struct Port {
  std::string name;
  std::size_t width;
  bool is_input;
};

constexpr std::string_view output_stream = "m_axis_out";

/// The port-name prefix of each input stream, with the tables first.
std::vector<std::string> input_streams(const Core& core);

/// `graph` is the program's.
std::vector<Port> ports_of(const ir::Graph& graph, const Core& core);

/// The text depends only on the circuit, so kernels that apply the same operations to different arrays share a module.
std::string write_verilog(const ir::Graph& graph, const Core& core, std::string_view name);

}  // namespace weft::fpga
