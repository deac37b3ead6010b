// What ranks gain, and what they cost.
#pragma once

#include <filesystem>

namespace weft::bench {

void print_cluster_speeds(const std::filesystem::path& scratch);

}  // namespace weft::bench
