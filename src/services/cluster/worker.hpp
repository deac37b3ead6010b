// The module that Weft makes of a program: `weft worker PROGRAM`, which only a group's controller starts.
#pragma once

#include <string>

namespace weft::cluster {

/// Its errors go to the controller.
void run_worker(const std::string& program);

}  // namespace weft::cluster
