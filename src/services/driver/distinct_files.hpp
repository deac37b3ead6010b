// Keeping a run from writing over its own files.
#pragma once

#include <filesystem>
#include <span>

#include "services/driver/request.hpp"

namespace weft::driver {

/// Refuses a run in which two of the outputs, the report and the trace are one file, or in which one of them is the
/// program's file. An output may replace an input, but the report and the trace may not.
void expect_distinct_files(const Request& request, std::span<const std::filesystem::path> inputs,
                           std::span<const std::filesystem::path> outputs);

}  // namespace weft::driver
