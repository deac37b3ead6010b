// The C that describes one design to the host library, and a sample to the test bench.
#pragma once

#include <string>
#include <vector>

#include "backends/fpga/design/design.hpp"
#include "backends/fpga/export/sample.hpp"
#include "weft/source.hpp"

namespace weft::fpga {

/// The files of the folders host/ and bench/. Throws InputError for a design that needs more of a host than libm.
std::vector<SourceFile> write_host(const Design& design, const std::string& name, const Sample& sample);

}  // namespace weft::fpga
