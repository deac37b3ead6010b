// Any file as one array, a file of spectra included.
#pragma once

#include "formats/formats.hpp"

namespace weft::spectra {

/// As `formats::read_array`. A file of spectra must hold exactly one, and gives its intensities.
formats::Contents read_array(const std::filesystem::path& path, const formats::ReadOptions& options = {});

}  // namespace weft::spectra
