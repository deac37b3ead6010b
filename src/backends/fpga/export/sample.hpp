// What an export's test bench runs on, and what it must give.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "ir/program.hpp"
#include "weft/arguments.hpp"

namespace weft::fpga {

struct Sample {
  std::vector<Buffer> inputs;  // These two are in the order of the ports.
  std::vector<Buffer> outputs;
  std::map<ir::VariableId, ir::Bits> parameters;
};

/// The outputs are the interpreter's, with the design's own `rsqrt` and `exp`. With no arguments, small inputs are made
/// up, and large whole parameters, which may be sizes, are made small.
Sample make_sample(const ir::Program& program, std::vector<Argument> arguments);

}  // namespace weft::fpga
