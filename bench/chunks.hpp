// What chunks cost, and how well they are balanced.
#pragma once

#include <filesystem>

namespace weft::bench {

void print_chunk_speeds(const std::filesystem::path& scratch);

}  // namespace weft::bench
