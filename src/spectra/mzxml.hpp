// mzXML, which came before mzML. It is read, and not written.
#pragma once

#include <filesystem>
#include <memory>

#include "spectra/spectrum.hpp"

namespace weft::spectra {

std::unique_ptr<SpectrumSource> open_mzxml(const std::filesystem::path& input);

}  // namespace weft::spectra
