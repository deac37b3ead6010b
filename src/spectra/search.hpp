// Searching a spectral library by the cosine of the intensities of matching peaks.
#pragma once

#include <span>

#include "spectra/spectrum.hpp"

namespace weft::spectra {

/// Ragged: list k has the peaks [offsets[k], offsets[k + 1]), in any order.
struct PeakLists {
  std::span<const double> mz;
  std::span<const double> intensity;
  std::span<const std::int64_t> offsets;
  std::span<const double> precursors;  // NaN where there is none.
};

struct SearchOptions {
  double tolerance;
  double precursor_tolerance;  // Two spectra are compared if their precursors are within it, or one has none.
  std::int64_t top;
  bool is_modified;  // Whether peaks may also match across the difference of the precursors.
  int threads = 0;   // With 0, one for each core.
};

/// float64 rows of query, reference, score and matched peaks: by query, then by falling score, then by reference. Each
/// peak is paired at most once, the greatest products first. A reference with no matched peak is no hit.
Buffer search(const PeakLists& queries, const PeakLists& library, const SearchOptions& options);

}  // namespace weft::spectra
