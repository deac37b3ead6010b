// The verbs that compile a program.
#pragma once

#include <filesystem>
#include <string>

#include "cli/request.hpp"

namespace weft::cli {

/// No output is replaced until all have been written.
void run(const Request& request);

/// Without files, these assume ordinary float32 inputs.
std::string explain(const Request& request, const std::string& form);
std::string check(const Request& request);
void export_program(const Request& request, const std::string& target, const std::filesystem::path& folder);

}  // namespace weft::cli
