// The server's log, on standard error.
#pragma once

#include <string>

namespace weft::server {

/// Control characters, which users' text may have, are replaced.
void log(std::string message);

}  // namespace weft::server
