// Most peaks of a candidate match nothing. So a query marks the bins of m/z that its peaks reach, and each peak of a
// candidate costs one look at that table.
#include "spectra/search.hpp"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace weft::spectra {
namespace {

constexpr std::int64_t mass_bins = 1 << 15;
constexpr std::size_t prefetched_candidates = 2;

// The references in bins by precursor, each of which has a few.
class PrecursorIndex {
 public:
  explicit PrecursorIndex(std::span<const double> precursors) : starts_(precursors.size() / 4 + 3) {
    double highest = -HUGE_VAL;
    for (const double each : precursors) {
      if (std::isfinite(each)) std::tie(lowest_, highest) = std::pair(std::min(lowest_, each), std::max(highest, each));
    }
    scale_ = highest > lowest_ ? last_bin() / (highest - lowest_) : 0;
    for (const double each : precursors) starts_[bin_of(each) + 1] += std::isfinite(each) ? 1 : 0;
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    order_.resize(precursors.size());
    std::vector<std::size_t> next = starts_;
    for (std::size_t k = 0; k < precursors.size(); ++k)
      order_[(std::isfinite(precursors[k]) ? next[bin_of(precursors[k])] : next.back())++] = k;
  }

  /// All whose precursor is in the range, and some others.
  std::span<const std::size_t> around(double low, double high) const {
    return {order_.begin() + static_cast<std::ptrdiff_t>(starts_[bin_of(low)]),
            order_.begin() + static_cast<std::ptrdiff_t>(starts_[bin_of(high) + 1])};
  }
  std::span<const std::size_t> without_precursor() const { return std::span(order_).subspan(starts_.back()); }
  std::span<const std::size_t> all() const { return order_; }

 private:
  double last_bin() const { return static_cast<double>(starts_.size() - 2); }
  std::size_t bin_of(double precursor) const {
    const double place = (precursor - lowest_) * scale_;
    return place > 0 ? static_cast<std::size_t>(std::min(place, last_bin())) : 0;
  }

  double lowest_ = HUGE_VAL;
  double scale_ = 0;
  std::vector<std::size_t> starts_;
  std::vector<std::size_t> order_;
};

struct Hit {
  std::size_t reference;
  double score;
  std::int64_t matched;
};

double length_of(std::span<const double> intensity) {
  return std::sqrt(std::inner_product(intensity.begin(), intensity.end(), intensity.begin(), 0.0));
}

std::span<const double> part_of_list(const PeakLists& lists, std::span<const double> values, std::size_t k) {
  return values.subspan(lists.offsets[k], lists.offsets[k + 1] - lists.offsets[k]);
}

// For one thread.
class Matcher {
 public:
  Matcher(const PeakLists& library, const SearchOptions& options) : library_(library), options_(options) {}

  std::vector<Hit> best_hits(const PeakLists& queries, std::size_t query, const PrecursorIndex& index) {
    take_query(part_of_list(queries, queries.mz, query), part_of_list(queries, queries.intensity, query));
    const double precursor = queries.precursors[query];
    const double reach = options_.precursor_tolerance;
    hits_.clear();
    if (std::isfinite(precursor)) {
      compare(index.around(precursor - 1.001 * reach, precursor + 1.001 * reach), precursor);
      compare(index.without_precursor(), precursor);
    } else {
      compare(index.all(), NAN);
    }
    const auto end = hits_.begin() + std::min<std::int64_t>(options_.top, std::ssize(hits_));
    std::ranges::partial_sort(hits_, end, {}, [](const Hit& hit) { return std::pair(-hit.score, hit.reference); });
    return {hits_.begin(), end};
  }

 private:
  struct Pair {
    double product;
    std::size_t own;
    std::size_t other;
  };

  void take_query(std::span<const double> mz, std::span<const double> intensity) {
    mark(0);
    peaks_.clear();
    for (std::size_t k = 0; k < mz.size(); ++k) {
      if (std::abs(mz[k]) < max_mz) peaks_.emplace_back(mz[k], intensity[k]);
    }
    std::ranges::sort(peaks_, {}, &std::pair<double, double>::first);
    length_ = length_of(intensity);
    mark(1);
  }

  // The table wraps round. Bins are as wide as the tolerance, so a match is in a peak's own or in one beside it.
  std::size_t bin_of(double mz) const {
    return static_cast<std::int64_t>(std::max(-max_mz, std::min(mz, max_mz)) * bins_per_mz_) & (mass_bins - 1);
  }

  void mark(std::uint8_t value) {
    for (const auto& [mz, intensity] : peaks_) {
      for (const std::size_t step : {mass_bins - 1, std::int64_t{0}, std::int64_t{1}})
        marks_[(bin_of(mz) + step) % mass_bins] = value;
    }
  }

  void compare(std::span<const std::size_t> candidates, double precursor) {
    for (std::size_t k = 0; k < candidates.size(); ++k) {
      if (k + prefetched_candidates < candidates.size()) {
        const std::span<const double> later =
            part_of_list(library_, library_.mz, candidates[k + prefetched_candidates]);
        for (std::size_t at = 0; at < later.size(); at += 8) __builtin_prefetch(&later[at]);
      }
      const std::size_t reference = candidates[k];
      const double shift = precursor - library_.precursors[reference];
      if (std::isfinite(shift) && std::abs(shift) > options_.precursor_tolerance) continue;
      pairs_.clear();
      find_pairs(reference, 0);
      if (options_.is_modified && std::isfinite(shift) && shift != 0) find_pairs(reference, shift);
      if (!pairs_.empty()) score(reference);
    }
  }

  void find_pairs(std::size_t reference, double shift) {
    const std::span<const double> others = part_of_list(library_, library_.mz, reference);
    for (std::size_t other = 0; other < others.size(); ++other) {
      const double mz = others[other] + shift;
      if (marks_[bin_of(mz)] == 0) continue;
      auto own = std::ranges::lower_bound(peaks_, mz - options_.tolerance, {}, &std::pair<double, double>::first);
      for (; own != peaks_.end() && own->first <= mz + options_.tolerance; ++own) {
        const double product = own->second * library_.intensity[library_.offsets[reference] + other];
        if (product > 0) pairs_.push_back({product, static_cast<std::size_t>(own - peaks_.begin()), other});
      }
    }
  }

  void score(std::size_t reference) {
    std::ranges::sort(pairs_, {}, [](const Pair& pair) { return std::tuple(-pair.product, pair.own, pair.other); });
    const std::span<const double> intensity = part_of_list(library_, library_.intensity, reference);
    is_used_.assign(peaks_.size() + intensity.size(), 0);
    Hit hit{reference, 0, 0};
    for (const auto& [product, own, other] : pairs_) {
      if (is_used_[own] != 0 || is_used_[peaks_.size() + other] != 0) continue;
      is_used_[own] = is_used_[peaks_.size() + other] = 1;
      hit.score += product;
      ++hit.matched;
    }
    hit.score = std::min(hit.score / (length_ * length_of(intensity)), 1.0);
    if (hit.score > 0) hits_.push_back(hit);
  }

  static constexpr double max_mz = 1e12;

  const PeakLists& library_;
  const SearchOptions& options_;
  double bins_per_mz_ = 0.999 / std::max(options_.tolerance, 1e-3);
  std::vector<std::pair<double, double>> peaks_;  // The query's m/z and intensities, in order.
  double length_ = 0;
  std::vector<std::uint8_t> marks_ = std::vector<std::uint8_t>(mass_bins);
  std::vector<Pair> pairs_;
  std::vector<std::uint8_t> is_used_;
  std::vector<Hit> hits_;
};

}  // namespace

Buffer search(const PeakLists& queries, const PeakLists& library, const SearchOptions& options) {
  const PrecursorIndex index(library.precursors);
  std::vector<std::vector<Hit>> hits(queries.precursors.size());
  tbb::enumerable_thread_specific<Matcher> matchers([&] { return Matcher(library, options); });
  tbb::task_arena(options.threads > 0 ? options.threads : tbb::task_arena::automatic).execute([&] {
    tbb::parallel_for(std::size_t{0}, hits.size(),
                      [&](std::size_t query) { hits[query] = matchers.local().best_hits(queries, query, index); });
  });
  std::vector<double> cells;
  for (std::size_t query = 0; query < hits.size(); ++query) {
    for (const auto& [reference, score, matched] : hits[query])
      cells.insert(cells.end(),
                   {static_cast<double>(query), static_cast<double>(reference), score, static_cast<double>(matched)});
  }
  return Buffer::copy_of(cells, {std::ssize(cells) / 4, 4});
}

}  // namespace weft::spectra
