// One command on many files: "{}" in an output's name stands for each input's name, without its extension.
#pragma once

#include "services/driver/request.hpp"

namespace weft::driver {

bool is_for_each_file(const Request& request);

/// Calls `run` with the request for each input alone, after making its outputs' folders. A file that fails is named,
/// and the rest go on; it then throws at the end. Before it begins, it refuses outputs that would replace each other or
/// another input.
void for_each_file(const Request& request, const std::function<void(const Request&)>& run);

}  // namespace weft::driver
