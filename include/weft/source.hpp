// A program as source code. None of this needs a GPU.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "weft/program.hpp"

namespace weft {

/// Its kernels for a GPU, for people to read: "opencl", "cuda", or "ptx", which needs NVRTC.
std::string gpu_source(const Program& program, std::string_view language);

struct SourceFile {
  std::string name;
  std::string text;
};

/// A C header and its sources, which build without Weft. The target is "cpu", "cuda" or "opencl", and `name` begins
/// the names of the files and the functions. For the target "fpga", see weft/fpga.hpp.
std::vector<SourceFile> export_source(const Program& program, std::string_view target, std::string_view name);

}  // namespace weft
