// Designs as text for people.
#pragma once

#include <span>
#include <string>

#include "backends/fpga/design/design.hpp"
#include "backends/fpga/design/settings.hpp"

namespace weft::fpga {

/// Where each part runs, what crosses the bus, and what crosses the links.
std::string describe(const Design& design, std::span<const Link> links = {});

/// Like "1/4" or "1 for each iteration".
std::string cycles_per_element(const Core& core);

/// The design, its cores, and the modules of the library that they use.
std::string list_verilog(const Design& design);

}  // namespace weft::fpga
