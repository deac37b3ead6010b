// A core's circuit as Verilog, with delays so that each node's operands arrive in the same cycle.
#pragma once

#include <string>
#include <vector>

#include "backends/fpga/codegen/core.hpp"

namespace weft::fpga {

struct Datapath {
  /// It reads the signals of the shell (verilog.cpp), and drives `read_addresses`, `writes`, `is_kept` and `again`.
  std::string text;
  std::vector<std::string> partly_used;  // Signals with unused bits, for which lint warnings must be silenced.
};

Datapath write_datapath(const Core& core);

/// The items with commas between, on as many lines as they need.
std::string wrapped(const std::vector<std::string>& items);

}  // namespace weft::fpga
