// Running a program on each spectrum of a file.
#pragma once

#include <filesystem>
#include <string>

#include "base/atomic_file.hpp"
#include "cli/job.hpp"

namespace weft::cli {

/// Writes an mzML file or, if the input holds exactly one spectrum, an array. `command` is recorded in the former.
/// Centroid spectra are passed on unchanged.
void run_on_spectra(Job& job, const std::filesystem::path& input, AtomicFile& output, const std::string& command);

/// The type of the first spectrum that would be processed.
catalog::Given describe_spectra(const std::filesystem::path& input);

}  // namespace weft::cli
