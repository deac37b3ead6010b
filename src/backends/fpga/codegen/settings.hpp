// What the environment asks of the simulated device.
#pragma once

#include <optional>
#include <string>

#include "backends/fpga/codegen/core.hpp"

namespace weft::fpga {

struct Settings {
  Chip chip;
  double stalls;  // The probability that a stream stalls in a cycle.
  std::optional<std::string> log;
};

/// From WEFT_FPGA_LANES, WEFT_FPGA_DEPTH, WEFT_FPGA_STALLS and WEFT_FPGA_LOG. Throws InputError for a wrong value.
Settings read_settings();

}  // namespace weft::fpga
