// What Weft costs beside the arithmetic.
#pragma once

#include <filesystem>

namespace weft::bench {

/// One call of a compiled a*b+c on 1,000 floats, with its arguments given by name.
double seconds_per_small_call();

/// The command's peak memory for a large blur, less that for a tiny one, over the size of the input and the output.
double blur_memory_ratio(const std::filesystem::path& scratch);

}  // namespace weft::bench
