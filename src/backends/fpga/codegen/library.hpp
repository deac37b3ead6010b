// The Verilog in verilog/, which cores and test benches are made of.
#pragma once

#include <span>
#include <vector>

#include "weft/source.hpp"

namespace weft::fpga {

/// A file for each module of the library that these files use, and for each that those use.
std::vector<SourceFile> library_for(std::span<const SourceFile> users);

}  // namespace weft::fpga
