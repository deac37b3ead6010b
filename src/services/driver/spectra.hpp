// Running a program on each spectrum of a file, several at once.
#pragma once

#include <filesystem>

#include "base/atomic_file.hpp"
#include "services/driver/inputs.hpp"
#include "services/driver/invocation.hpp"
#include "services/driver/port_files.hpp"

namespace weft::driver {

/// An mzML file or a table takes all spectra, a plot the first profile one, and any other format the only one.
void run_on_spectra(Invocation& invocation, const std::filesystem::path& input, const PortFile& output,
                    AtomicFile& file);

/// The first spectrum that a program would be run on.
Input first_profile(const std::filesystem::path& input);

}  // namespace weft::driver
