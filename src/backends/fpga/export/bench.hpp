// The test bench of an export.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "backends/fpga/export/test_vectors.hpp"
#include "weft/source.hpp"

namespace weft::fpga {

constexpr std::string_view bench_folder = "bench/";

/// The top module NAME_bench, a bench for each core that has vectors, and the vector files. File names have no folder.
std::vector<SourceFile> write_bench(const Design& design, const std::string& name,
                                    const std::map<const Part*, Vectors>& vectors);

}  // namespace weft::fpga
