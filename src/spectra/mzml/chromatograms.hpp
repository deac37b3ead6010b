// Updates the total-ion and base-peak chromatograms when the spectra get new intensities.
#pragma once

#include <optional>
#include <vector>

#include "spectra/mzml/parser.hpp"

namespace weft::spectra {

/// One spectrum's point in the total-ion and base-peak chromatograms. NaN is left out.
struct ScanSummary {
  std::optional<double> seconds;  // When the scan began.
  double total = 0;
  double highest = 0;
  std::optional<std::size_t> base_peak;  // The index of `highest`.
  bool is_changed = false;
};

ScanSummary summarise(const Scan& scan, const Buffer& intensity);

/// New intensities for a total-ion or base-peak chromatogram, or nothing if it is of another kind or unchanged. Points
/// are matched to spectra by time or, with no times, by index. A point with no changed spectrum keeps its value.
std::optional<Buffer> revised_chromatogram(const MzmlParser& parser, const XmlElement& chromatogram,
                                           std::vector<ScanSummary> scans);

}  // namespace weft::spectra
