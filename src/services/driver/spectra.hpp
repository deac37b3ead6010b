// Running a program on each spectrum of a file, several at once.
#pragma once

#include <filesystem>

#include "base/atomic_file.hpp"
#include "services/driver/inputs.hpp"
#include "services/driver/invocation.hpp"
#include "services/driver/port_files.hpp"

namespace weft::driver {

/// A file of spectra or a table takes all spectra, a plot the first that suits, and any other format the only one.
void run_on_spectra(Invocation& invocation, const std::filesystem::path& input, const PortFile& output,
                    AtomicFile& file);

/// The inputs from the first spectrum that a program would be run on.
std::vector<Input> first_spectrum(const std::filesystem::path& input, const SpectrumPorts& ports,
                                  const formats::ReadOptions& options = {});

}  // namespace weft::driver
