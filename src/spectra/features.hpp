// A cohort's spectra as one table: a row for each mass at which enough of them have a peak.
#pragma once

#include <functional>

#include "spectra/spectrum.hpp"

namespace weft::spectra {

struct FeatureOptions {
  double frequency;  // The least share of samples with the peak.
  bool gives_areas;  // In place of heights.
};

/// A name for each sample, from its file and its number there. Files of one name are told apart by their folders, and
/// the spectra of one file by their numbers. A sample with no file has its place in the list.
std::vector<std::string> sample_names(const std::vector<std::pair<std::string, std::int64_t>>& samples);

/// Calls its argument on each sample, in the same order each time.
using Cohort = std::function<void(const std::function<void(const Spectrum&)>&)>;

/// float64 rows of m/z and then a value for each sample, by rising m/z. `centroid` gives a profile spectrum's peaks, as
/// the program of that name does. The cohort is gone through a second time, to measure where a sample has no peak.
Buffer find_features(const Cohort& cohort, const std::function<Buffer(const Spectrum&)>& centroid,
                     const FeatureOptions& options);

}  // namespace weft::spectra
