// What the environment asks of the simulated device.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/fpga/codegen/core.hpp"

namespace weft::fpga {

/// The wires between two neighbours of a ring, in each direction.
struct Link {
  std::int64_t latency;  // In cycles.
  std::int64_t width;    // The bits that it takes in a cycle.
};

struct Settings {
  Chip chip;
  std::vector<Link> links;  // Number k joins FPGA k and the next.
  double stalls;            // The probability that a stream stalls in a cycle.
  std::int64_t max_cycles;
  std::optional<std::string> log;
  std::optional<std::string> totals;
};

/// From the variables WEFT_FPGA_*, for a ring of that many. Throws InputError for a wrong value.
Settings read_settings(int ring = 1);

}  // namespace weft::fpga
