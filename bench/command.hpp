// Timing the command as a whole.
#pragma once

#include <filesystem>
#include <string_view>

namespace weft::bench {

struct Usage {
  double seconds;
  double peak_bytes;
};

/// Runs `weft run WORDS -o OUTPUT` in the folder, which is its kernel cache too, and removes the output.
Usage run_command(const std::filesystem::path& folder, std::string_view words, std::string_view output);

}  // namespace weft::bench
