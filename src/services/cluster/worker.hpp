// `weft worker PROGRAM`: a Weft program as a compute module. Only a group's controller starts it.
#pragma once

#include <string>

namespace weft::cluster {

/// Reports errors to the controller instead of throwing them.
void run_worker(const std::string& program);

}  // namespace weft::cluster
