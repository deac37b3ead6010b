// The verbs that compile a program.
#pragma once

#include <string>

#include "cli/request.hpp"

namespace weft::cli {

/// No output is replaced until all have been written.
void run(const Request& request);

/// Without files, it assumes ordinary float32 inputs.
std::string explain(const Request& request, const std::string& form);

}  // namespace weft::cli
