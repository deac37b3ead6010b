#include "spectra/mzml/chromatograms.hpp"

#include <algorithm>
#include <cmath>

#include "spectra/mzml/scan.hpp"
#include "spectra/mzml/terms.hpp"

namespace weft::spectra {
namespace {

using Scans = std::span<const ScanSummary>;

// The scans at the nearest time, within a tolerance: a spectrum's time is rounded text, and a chromatogram's may be
// float32.
Scans scans_at(Scans by_time, double seconds) {
  const double tolerance = 5e-3 + 1e-5 * std::abs(seconds);
  const auto time = [](const ScanSummary& scan) { return *scan.seconds; };
  const Scans near(std::ranges::lower_bound(by_time, seconds - tolerance, {}, time),
                   std::ranges::upper_bound(by_time, seconds + tolerance, {}, time));
  if (near.empty()) return {};
  const auto distance = [&](const ScanSummary& scan) { return std::abs(time(scan) - seconds); };
  return std::ranges::equal_range(near, time(std::ranges::min(near, {}, distance)), {}, time);
}

// Finds the spectra of each chromatogram point. The scans of an ion mobility frame share a time, and the chromatogram
// has either one point for the frame or one for each scan.
std::vector<Scans> match_by_time(Scans by_time, const Buffer& times, double unit) {
  std::vector<Scans> matched;
  for (std::size_t first = 0, end = 0; std::cmp_less(first, times.size()); first = end) {
    const double time = value_at(times, first);
    for (end = first + 1; std::cmp_less(end, times.size()) && value_at(times, end) == time;) ++end;
    const Scans scans = std::isfinite(time * unit) ? scans_at(by_time, time * unit) : Scans();
    for (std::size_t k = 0; k < end - first; ++k)
      matched.push_back(scans.size() == end - first ? scans.subspan(k, 1) : scans);
  }
  return matched;
}

template <class T>
void add_up(std::span<const T> intensity, ScanSummary& summary) {
  for (std::size_t k = 0; k < intensity.size(); ++k) {
    if (std::isnan(intensity[k])) continue;
    summary.total += intensity[k];
    if (summary.base_peak && intensity[k] <= summary.highest) continue;
    summary.base_peak = k;
    summary.highest = intensity[k];
  }
}

}  // namespace

ScanSummary summarise(const Scan& scan, const Buffer& intensity) {
  ScanSummary summary{scan.retention_time};
  if (intensity.dtype() == DType::float32) add_up(intensity.values<float>(), summary);
  if (intensity.dtype() == DType::float64) add_up(intensity.values<double>(), summary);
  return summary;
}

std::optional<Buffer> revised_chromatogram(const MzmlParser& parser, const XmlElement& chromatogram,
                                           std::vector<ScanSummary> scans) {
  const bool is_total = parser.find_term(chromatogram, terms::total_ion_chromatogram) != nullptr;
  const bool is_summary = is_total || parser.find_term(chromatogram, terms::base_peak_chromatogram) != nullptr;
  if (!is_summary || std::ranges::none_of(scans, &ScanSummary::is_changed)) return std::nullopt;
  const Buffer values = parser.decode_values(chromatogram, terms::intensity_array);
  const XmlElement* const times = parser.find_array(chromatogram, terms::time_array);

  std::vector<Scans> matched;
  const auto is_timed = [](const ScanSummary& scan) { return scan.seconds.has_value(); };
  if (times != nullptr && std::ranges::any_of(scans, is_timed)) {
    std::erase_if(scans, std::not_fn(is_timed));
    std::ranges::stable_sort(scans, {}, &ScanSummary::seconds);
    matched = match_by_time(scans, parser.decode_values(chromatogram, terms::time_array),
                            seconds_per_unit(*parser.find_term(*times, terms::time_array)));
  } else {
    for (const ScanSummary& scan : scans) matched.emplace_back(&scan, 1);
  }
  if (std::ssize(matched) != values.size()) return std::nullopt;

  bool has_changed = false;
  for (std::size_t k = 0; k < matched.size(); ++k) {
    if (std::ranges::none_of(matched[k], &ScanSummary::is_changed)) continue;
    double value = 0;
    for (const ScanSummary& scan : matched[k]) value = is_total ? value + scan.total : std::max(value, scan.highest);
    if (values.dtype() == DType::float32) values.mutable_values<float>()[k] = static_cast<float>(value);
    if (values.dtype() == DType::float64) values.mutable_values<double>()[k] = value;
    has_changed = true;
  }
  return has_changed ? std::optional(values) : std::nullopt;
}

}  // namespace weft::spectra
