// mzML, the mass spectrometers' exchange format, streamed one spectrum at a time.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/atomic_file.hpp"
#include "spectra/pipeline.hpp"
#include "spectra/spectrum.hpp"

namespace weft::spectra {

/// Both also take imzML, whose arrays are in the .ibd file beside it.
std::unique_ptr<SpectrumSource> open_mzml(const std::filesystem::path& input);
/// Decodes the spectra in parallel too. The rest is as in `process_in_order`.
void map_mzml(const std::filesystem::path& input, int threads,
              const std::function<Continuation(const Spectrum&)>& work);

/// A new indexed file, with `processing` (plain text, such as the command's words) as its data-processing entry. A file
/// named *.gz is compressed.
std::unique_ptr<SpectrumSink> create_mzml(AtomicFile& output, const std::string& processing);

struct Revision {
  Buffer intensity;            // Of the old ones' type, and without `mz` of their length.
  std::optional<Buffer> mz{};  // float64.
  bool has_become_centroid = false;
};

/// Gives nothing to keep a spectrum as it is.
using SpectrumRewriter = std::function<std::optional<Revision>(const Spectrum&)>;

/// Copies `input` to `output` with new arrays, and records `processing` as above. Total-ion and base-peak chromatograms
/// follow the new intensities. The commit is left to the caller. Gives the number of spectra that have lost further
/// arrays, which had a value for each of their old points.
/// `rewrite` is called from up to `threads` threads at once; the output does not depend on their number.
std::int64_t rewrite_mzml(const std::filesystem::path& input, AtomicFile& output, const std::string& processing,
                          const SpectrumRewriter& rewrite, int threads = 1);

}  // namespace weft::spectra
