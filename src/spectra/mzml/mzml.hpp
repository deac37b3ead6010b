// mzML, the mass spectrometers' exchange format, streamed one spectrum at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/atomic_file.hpp"
#include "weft/buffer.hpp"

namespace weft::spectra {

/// What a spectrum's points lie along.
enum class SpectrumAxis : std::uint8_t {
  mass,           // One run of m/z values, rising or falling.
  other,          // Wavelengths, or nothing that the file states.
  several_scans,  // The m/z values are out of order, or belong to scans at several ion mobilities.
};

struct Spectrum {
  std::int64_t index = 0;  // Its place in the file, from 0.
  std::string id;
  bool centroid = false;  // An unmarked spectrum counts as profile.
  SpectrumAxis axis = SpectrumAxis::mass;
  Buffer mz;         // Both are vectors of the file's own precision, and empty where the array is absent.
  Buffer intensity;  // Integers and MS-Numpress are given as float64.

  /// Whether the intensities sample one signal along m/z, so that neighbours in the array are neighbours in mass.
  bool is_mass_profile() const { return !centroid && axis == SpectrumAxis::mass; }
};

class MzmlParser;

/// Gives the spectra one at a time.
class SpectrumReader {
 public:
  explicit SpectrumReader(const std::filesystem::path& input);
  ~SpectrumReader();

  /// Returns nothing after the last spectrum, or after an error.
  std::optional<Spectrum> next();

 private:
  std::unique_ptr<MzmlParser> parser_;
};

/// Calls `visit` on each spectrum in order.
void read_mzml(const std::filesystem::path& input, const std::function<void(const Spectrum&)>& visit);

/// Calls `work` on each spectrum from up to `threads` threads at once, and `deliver` on the results one at a time in
/// the file's order, though not always from the caller's thread. Of several errors the first in the file is thrown.
void map_spectra(const std::filesystem::path& input, int threads, const std::function<Buffer(const Spectrum&)>& work,
                 const std::function<void(Buffer)>& deliver);

/// The spectrum of a file that holds exactly one. Any other file is refused.
Spectrum read_single_spectrum(const std::filesystem::path& input);

/// Gives a spectrum's new intensities, of the old ones' length and type, or nothing to keep it as it is.
using SpectrumRewriter = std::function<std::optional<Buffer>(const Spectrum&)>;

/// Copies `input` to `output` with new intensities, and records `processing` (plain text, such as the command's
/// words) as a data-processing entry. Total-ion and base-peak chromatograms follow the new intensities. An output named
/// *.gz is compressed. The commit is left to the caller.
/// `rewrite` is called from up to `threads` threads at once; the output does not depend on their number.
void rewrite_mzml(const std::filesystem::path& input, AtomicFile& output, const std::string& processing,
                  const SpectrumRewriter& rewrite, int threads = 1);

}  // namespace weft::spectra
