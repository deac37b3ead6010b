// One spectrum, whatever file it is from.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "weft/buffer.hpp"

namespace weft::spectra {

/// What a spectrum's points lie along.
enum class SpectrumAxis : std::uint8_t {
  mass,           // One run of m/z values, rising or falling, or a list of peaks in any order.
  other,          // Wavelengths, or nothing that the file states.
  several_scans,  // The m/z values are out of order, or belong to scans at several ion mobilities.
};

/// Each is absent where the file does not say.
struct Scan {
  std::optional<int> ms_level{};
  std::optional<double> retention_time{};  // In seconds.
  std::optional<int> polarity{};           // 1 or -1.
  std::optional<double> precursor_mz{};
  std::optional<int> precursor_charge{};         // Without its sign.
  std::optional<std::array<int, 2>> position{};  // In an image: x and y, from 1.
};

struct Spectrum {
  std::int64_t index = 0;  // Its place in the file, from 0.
  std::string id{};
  bool centroid = false;  // An unmarked spectrum counts as profile.
  SpectrumAxis axis = SpectrumAxis::mass;
  Buffer mz{};         // Both are vectors of the file's own precision, and empty where the array is absent.
  Buffer intensity{};  // Integers and MS-Numpress are given as float64.
  Scan scan{};
  std::vector<std::pair<std::string, std::string>> fields{};  // What else an MGF or MSP file says of it.
  double progress = 0;  // About what share of its file had been read when it was found.

  /// Whether the intensities sample one signal along m/z, so that neighbours in the array are neighbours in mass.
  bool is_mass_profile() const { return !centroid && axis == SpectrumAxis::mass; }
};

/// Gives a file's spectra one at a time.
class SpectrumSource {
 public:
  virtual ~SpectrumSource() = default;
  /// Nothing after the last. It must not be called again after an error.
  virtual std::optional<Spectrum> next() = 0;
};

/// Takes a new file's spectra. The commit is left to the caller.
class SpectrumSink {
 public:
  virtual ~SpectrumSink() = default;
  /// Refuses a spectrum that lacks its m/z values or its intensities.
  void add(const Spectrum& spectrum);
  virtual void finish() {}

 private:
  virtual void write(const Spectrum& spectrum) = 0;
};

/// An element of a vector of floats.
inline double value_at(const Buffer& values, std::size_t index) {
  return values.dtype() == DType::float32 ? values.values<float>()[index] : values.values<double>()[index];
}

/// Whether a vector of floats rises or falls throughout.
bool is_in_order(const Buffer& values);

/// The elements in a real or complex type of floats. A complex number keeps its real part.
Buffer converted(const Buffer& elements, DType type);

/// One column of a float64 table.
Buffer column_of(const Buffer& table, std::size_t which);

}  // namespace weft::spectra
