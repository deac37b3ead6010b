// Running a program on files of arrays: in memory, or streamed where that is asked for or they would not fit.
#pragma once

#include <deque>

#include "base/atomic_file.hpp"
#include "services/driver/invocation.hpp"
#include "services/driver/port_files.hpp"

namespace weft::driver {

/// `files` begins with one for each output.
void run_on_arrays(Invocation& invocation, std::span<const PortFile> outputs, std::deque<AtomicFile>& files);

}  // namespace weft::driver
