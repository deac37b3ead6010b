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

/// The inputs of one run of the program.
struct Sample {
  std::vector<Input> inputs;
  std::optional<spectra::Spectrum> spectrum{};  // Where the program is run on each of a file's.
};

/// The first spectrum that suits the program from this one on, or else the last. `is_backwards` asks for the last
/// up to this one, or else the first.
struct SpectrumSearch {
  std::int64_t start = 0;
  bool is_backwards = false;
};

/// Files that can be read in parts are not read yet.
Sample sample_inputs(const catalog::Entry& entry, const Request& request, SpectrumSearch search = {});

}  // namespace weft::driver
