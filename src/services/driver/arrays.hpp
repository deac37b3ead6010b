// Running a program on files of arrays: in memory, or streamed where that is asked for or they would not fit.
#pragma once

#include <deque>

#include "base/atomic_file.hpp"
#include "services/driver/invocation.hpp"
#include "services/driver/port_files.hpp"

namespace weft::driver {

/// The first of the files that are open, in order, for the outputs.
using OutputFiles = std::deque<AtomicFile>::iterator;

/// `files` begins with one for each output.
void run_on_arrays(Invocation& invocation, std::span<const PortFile> outputs, const OutputFiles& files);

}  // namespace weft::driver
