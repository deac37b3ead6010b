// MGF and MSP: text files of peak lists, each under some named fields.
#pragma once

#include <filesystem>
#include <memory>

#include "base/atomic_file.hpp"
#include "spectra/spectrum.hpp"

namespace weft::spectra {

std::unique_ptr<SpectrumSource> open_mgf(const std::filesystem::path& input);
std::unique_ptr<SpectrumSource> open_msp(const std::filesystem::path& input);

std::unique_ptr<SpectrumSink> create_mgf(AtomicFile& output);

}  // namespace weft::spectra
