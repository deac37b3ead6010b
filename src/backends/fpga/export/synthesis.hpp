// Mapping a design to the cells of a Xilinx 7-series chip, with Yosys.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "weft/source.hpp"

namespace weft::fpga {

struct Resources {
  std::int64_t luts = 0;  // Including LUTs used as memory.
  std::int64_t registers = 0;
  std::int64_t dsps = 0;
  double block_rams = 0;  // Of 36 Kibit.
};

/// The Yosys script, which reads rtl/*.v and fails if there is a latch. The first module is the top one.
SourceFile synthesis_script(std::span<const std::string> modules);

/// Runs that script, which is among the files. Throws RunError where Yosys is missing or fails.
std::vector<Resources> synthesise(std::span<const SourceFile> files, std::span<const std::string> modules);

}  // namespace weft::fpga
