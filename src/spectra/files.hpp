// Files of spectra, in the format that a name's extension tells.
#pragma once

#include "formats/formats.hpp"
#include "spectra/pipeline.hpp"
#include "spectra/spectrum.hpp"

namespace weft::spectra {

/// A table or an array is one profile spectrum: intensities, or an axis and intensities.
std::unique_ptr<SpectrumSource> open_spectra(const std::filesystem::path& path,
                                             const formats::ReadOptions& options = {});

/// Does `work` for each spectrum, as in `process_in_order`. A continuation must not refer to its spectrum.
void map_spectra(const std::filesystem::path& path, int threads,
                 const std::function<Continuation(const Spectrum&)>& work, const formats::ReadOptions& options = {});

/// Calls `visit` on each spectrum in order.
void read_spectra(const std::filesystem::path& path, const std::function<void(const Spectrum&)>& visit,
                  const formats::ReadOptions& options = {});

/// The spectrum of a file that holds exactly one. Any other file is refused.
Spectrum read_single_spectrum(const std::filesystem::path& path, const formats::ReadOptions& options = {});

/// Reads no further than it must.
Spectrum read_spectrum(const std::filesystem::path& path, std::int64_t index);
bool has_several_spectra(const std::filesystem::path& path);

/// As `formats::read_array`. A file of spectra must hold exactly one, and gives its intensities.
formats::Contents read_array(const std::filesystem::path& path, const formats::ReadOptions& options = {});

/// .mzML or .mzML.gz.
bool is_mzml(const std::filesystem::path& path);
/// Refuses a format other than mzML and MGF. `processing` says what has made the spectra.
std::unique_ptr<SpectrumSink> create_spectra(AtomicFile& file, const std::string& processing);

/// The file's name without its folder and its extension, which may end in .gz.
std::string stem_of(const std::filesystem::path& path);

}  // namespace weft::spectra
