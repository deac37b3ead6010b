#include "spectra/features.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>
#include <utility>

#include "spectra/alignment.hpp"
#include "spectra/files.hpp"

namespace weft::spectra {
namespace {

using PeakList = std::vector<Peak>;

constexpr double gaussian_area = 1.0645;  // For a height and a width at half height of 1.

struct Member {
  Peak peak;  // On the common scale.
  std::size_t sample;
};

struct Feature {
  Peak mean;
  std::vector<std::optional<Peak>> peaks;  // By sample.
};

PeakList peaks_in(const Buffer& table) {
  PeakList peaks;
  for (std::span<const double> row = table.values<double>(); !row.empty(); row = row.subspan(table.extents()[1]))
    peaks.push_back({row[0], row[1], row[3], row[4]});
  std::ranges::sort(peaks, {}, &Peak::mz);
  return peaks;
}

// As in MALDIquant, a group is cut at its widest gap until it has no sample twice and is no wider than a peak.
std::vector<Feature> group(std::span<const Member> all, std::size_t samples, double frequency) {
  std::vector<Feature> features;
  std::vector<std::span<const Member>> pending{all};
  while (!pending.empty()) {
    const std::span<const Member> members = pending.back();
    pending.pop_back();
    const auto count = static_cast<double>(members.size());
    if (members.empty() || count < frequency * static_cast<double>(samples) - 1e-9) continue;
    Feature feature{{}, std::vector<std::optional<Peak>>(members.size() <= samples ? samples : 0)};
    bool is_one = members.size() <= samples;
    for (const auto& [peak, sample] : members) {
      is_one = is_one && !std::exchange(feature.peaks[sample], peak);
      feature.mean = {feature.mean.mz + peak.mz / count, feature.mean.height + peak.height / count,
                      feature.mean.width + peak.width / count, 0};
    }
    if (is_one && members.back().peak.mz - members.front().peak.mz <= feature.mean.width) {
      features.push_back(std::move(feature));
      continue;
    }
    const auto gap_before = [&](std::size_t k) { return members[k].peak.mz - members[k - 1].peak.mz; };
    const std::size_t cut = std::ranges::max(std::views::iota(std::size_t{1}, members.size()), {}, gap_before);
    pending.insert(pending.end(), {members.subspan(cut), members.first(cut)});
  }
  return features;
}

std::vector<Feature> features_of(const std::vector<PeakList>& lists, const std::vector<Warp>& warps, double frequency) {
  std::vector<Member> members;
  for (std::size_t sample = 0; sample < lists.size(); ++sample) {
    for (Peak peak : lists[sample]) {
      peak.mz /= 1 + warps[sample].at(peak.mz);
      members.push_back({peak, sample});
    }
  }
  std::ranges::stable_sort(members, {}, [](const Member& member) { return member.peak.mz; });
  // The plain gaps come first, so that the search for the widest is short.
  std::vector<Feature> features;
  for (std::size_t first = 0, end = 1; first < members.size(); ++end) {
    if (end < members.size() && members[end].peak.mz - members[end - 1].peak.mz <= members[end].peak.width) continue;
    std::ranges::move(group(std::span(members).subspan(first, end - first), lists.size(), frequency),
                      std::back_inserter(features));
    first = end;
  }
  return features;
}

std::vector<Warp> warps_against(const std::vector<PeakList>& lists, const PeakList& reference) {
  std::vector<Warp> warps;
  for (const PeakList& list : lists) warps.push_back(warp_against(list, reference));
  return warps;
}

// First against the sample with the most peaks, and then against the peaks that most samples have.
std::vector<Warp> align(const std::vector<PeakList>& lists) {
  const std::vector<Warp> first = warps_against(lists, *std::ranges::max_element(lists, {}, &PeakList::size));
  PeakList common;
  for (const Feature& feature : features_of(lists, first, 0.5)) common.push_back(feature.mean);
  return common.empty() ? first : warps_against(lists, common);
}

// The mean of the signal between two masses, or else its value at the nearest point.
double mean_between(const Spectrum& spectrum, double low, double high) {
  const auto points = std::views::iota(std::size_t{0}, static_cast<std::size_t>(spectrum.mz.size()));
  const double sign = value_at(spectrum.mz, 0) <= value_at(spectrum.mz, points.back()) ? 1 : -1;
  const auto place_of = [&](double mz) {
    return *std::ranges::lower_bound(points, sign * mz, {},
                                     [&](std::size_t k) { return sign * value_at(spectrum.mz, k); });
  };
  const std::size_t first = std::min(place_of(sign > 0 ? low : high), points.back());
  const std::size_t end = std::max(place_of(sign > 0 ? high : low), first + 1);
  double total = 0;
  for (std::size_t k = first; k < end; ++k) total += value_at(spectrum.intensity, k);
  return total / static_cast<double>(end - first);
}

// What a sample has where others have a peak, above the signal on its flanks.
Peak faint_peak(const Spectrum& spectrum, double mz, double width) {
  if (spectrum.mz.size() == 0) return {mz, 0, width, 0};
  const double flanks = (mean_between(spectrum, mz - 2.5 * width, mz - 1.5 * width) +
                         mean_between(spectrum, mz + 1.5 * width, mz + 2.5 * width)) /
                        2;
  const double height = std::max(mean_between(spectrum, mz - width / 4, mz + width / 4) - flanks, 0.0);
  return {mz, height, width, gaussian_area * height * width};
}

}  // namespace

std::vector<std::string> sample_names(const std::vector<std::pair<std::string, std::int64_t>>& samples) {
  std::map<std::string, int> spectra_in;
  std::map<std::string, int> files_called;
  for (const auto& [file, index] : samples) files_called[stem_of(file)] += ++spectra_in[file] == 1 ? 1 : 0;
  std::vector<std::string> names;
  for (const auto& [file, index] : samples) {
    std::string name = stem_of(file);
    if (files_called[name] > 1) name = std::filesystem::path(file).parent_path() / name;
    names.push_back(file.empty()           ? fmt::format("sample {}", names.size())
                    : spectra_in[file] > 1 ? fmt::format("{}:{}", name, index)
                                           : name);
  }
  return names;
}

Buffer find_features(const Cohort& cohort, const std::function<Buffer(const Spectrum&)>& centroid,
                     const FeatureOptions& options) {
  std::vector<PeakList> lists;
  cohort([&](const Spectrum& spectrum) { lists.push_back(peaks_in(centroid(spectrum))); });
  if (lists.empty()) return {DType::float64, {0, 1}};
  const std::vector<Warp> warps = align(lists);
  std::vector<Feature> features = features_of(lists, warps, options.frequency);

  std::vector<double> totals;
  cohort([&](const Spectrum& spectrum) {
    const std::size_t sample = totals.size();
    totals.push_back(0);
    for (auto& [mean, peaks] : features) {
      if (!peaks.at(sample))
        peaks[sample] = faint_peak(spectrum, mean.mz * (1 + warps[sample].at(mean.mz)), mean.width);
      totals.back() += peaks[sample].value_or(mean).area;
    }
  });

  // Each sample is scaled to the mean of all their areas, and the masses are those of the mean calibration.
  const auto samples = static_cast<double>(lists.size());
  const double common_total = std::accumulate(totals.begin(), totals.end(), 0.0) / samples;
  std::vector<double> cells;
  for (const auto& [mean, peaks] : features) {
    double error = 0;
    for (const Warp& warp : warps) error += warp.at(mean.mz) / samples;
    cells.push_back(mean.mz * (1 + error));
    for (std::size_t sample = 0; sample < lists.size(); ++sample) {
      const Peak peak = peaks[sample].value_or(Peak());
      cells.push_back((options.gives_areas ? peak.area : peak.height) *
                      (totals.at(sample) > 0 ? common_total / totals[sample] : 1));
    }
  }
  return Buffer::copy_of(cells, {std::ssize(features), std::ssize(lists) + 1});
}

}  // namespace weft::spectra
