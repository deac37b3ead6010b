// The server, on loopback.
#pragma once

#include <filesystem>

namespace weft::bench {

void print_server_speeds(const std::filesystem::path& scratch);

}  // namespace weft::bench
