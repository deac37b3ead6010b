// A design as Verilog. docs/fpga.md describes its ports.
#pragma once

#include <string>
#include <vector>

#include "backends/fpga/design/design.hpp"
#include "weft/source.hpp"

namespace weft::fpga {

struct Port {
  std::string name;
  std::size_t width;
  bool is_input;
};

std::vector<Port> ports_of(const Design& design);

/// The name of the module of the design's core number `module`.
std::string module_name(const Design& design, const std::string& name, std::size_t module);

/// A file for each module: the top one, called `name`, then the cores, and then those of the library that they use.
std::vector<SourceFile> write_design(const Design& design, const std::string& name);

}  // namespace weft::fpga
