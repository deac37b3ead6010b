#include "spectra/read.hpp"

#include "spectra/mzml/mzml.hpp"

namespace weft::spectra {

formats::Contents read_array(const std::filesystem::path& path, const formats::ReadOptions& options) {
  if (!formats::holds_spectra(path)) return formats::read_array(path, options);
  formats::check_readable(path, options);
  return {read_single_spectrum(path).intensity};
}

}  // namespace weft::spectra
