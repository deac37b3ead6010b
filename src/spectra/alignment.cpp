// The strongest peaks vote for one shift. Those that then lie beside each other are fitted by weighted least squares,
// several times, with less weight on the pairs that fit worse.
#include "spectra/alignment.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace weft::spectra {
namespace {

constexpr std::size_t max_landmarks = 200;
constexpr double max_relative_shift = 2e-3;
constexpr int fitting_rounds = 4;
constexpr std::array<double, 2> pairs_for_degree{3, 10};  // The least for a line, and for a parabola.

struct Match {
  double mz;
  double error;      // Relative.
  double tolerance;  // The same.
  double weight;
};

// With their heights as shares of the highest.
std::vector<Peak> landmarks_of(std::span<const Peak> peaks) {
  std::vector<Peak> strongest(std::min(peaks.size(), max_landmarks));
  std::ranges::partial_sort_copy(peaks, strongest, std::greater(), &Peak::height, &Peak::height);
  for (const double highest = strongest.empty() ? 0 : strongest[0].height; Peak & peak : strongest)
    peak.height /= highest;
  return strongest;
}

std::vector<Match> possible_matches(std::span<const Peak> sample, std::span<const Peak> reference) {
  const std::vector<Peak> others = landmarks_of(reference);
  std::vector<Match> matches;
  for (const Peak& own : landmarks_of(sample)) {
    for (const Peak& other : others) {
      const Match match{own.mz, own.mz / other.mz - 1, (own.width + other.width) / 2 / other.mz,
                        std::sqrt(std::min(own.height, other.height))};
      if (match.tolerance > 0 && std::abs(match.error) <= std::max(1.5 * max_relative_shift, 3 * match.tolerance))
        matches.push_back(match);
    }
  }
  return matches;
}

// Tukey's biweight.
double agreement(const Match& match, double error) {
  const double off = std::min(std::abs(match.error - error) / match.tolerance, 1.0);
  return std::pow(1 - off * off, 2);
}

double place_in(const Warp& warp, double mz) {
  return warp.high > warp.low ? 2 * (std::clamp(mz, warp.low, warp.high) - warp.low) / (warp.high - warp.low) - 1 : 0;
}

Warp refitted(const std::vector<Match>& matches, const Warp& old) {
  Warp warp{HUGE_VAL, -HUGE_VAL};
  double pairs = 0;
  for (const Match& match : matches) {
    if (agreement(match, old.at(match.mz)) == 0) continue;
    warp = {std::min(warp.low, match.mz), std::max(warp.high, match.mz)};
    ++pairs;
  }
  const std::size_t size = 1 + std::ranges::count_if(pairs_for_degree, [&](double least) { return pairs >= least; });
  std::array<std::array<double, 4>, 3> equations{};
  for (const Match& match : matches) {
    const double weight = match.weight * agreement(match, old.at(match.mz));
    const double x = place_in(warp, match.mz);
    const std::array row{1.0, x, x * x, match.error};
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < row.size(); ++j) equations.at(i).at(j) += weight * row.at(i) * row.at(j);
    }
  }
  // They are positive definite, or else the peaks are too close together to tell.
  const double total = equations[0][0];
  for (std::size_t i = 0; i < size; ++i) {
    if (!(equations.at(i).at(i) > 1e-6 * total)) return old;
    for (std::size_t other = 0; other < size; ++other) {
      const double factor = other == i ? 0 : equations.at(other).at(i) / equations.at(i).at(i);
      for (std::size_t j = 0; j < 4; ++j) equations.at(other).at(j) -= factor * equations.at(i).at(j);
    }
  }
  for (std::size_t i = 0; i < size; ++i) warp.terms.at(i) = equations.at(i)[3] / equations.at(i).at(i);
  return warp;
}

}  // namespace

double Warp::at(double mz) const {
  const double x = place_in(*this, mz);
  return terms[0] + x * (terms[1] + x * terms[2]);
}

Warp warp_against(std::span<const Peak> sample, std::span<const Peak> reference) {
  const std::vector<Match> matches = possible_matches(sample, reference);
  Warp warp;
  double most = 0;
  for (const Match& candidate : matches) {
    double votes = 0;
    for (const Match& voter : matches) votes += voter.weight * agreement(voter, candidate.error);
    if (votes > most) std::tie(most, warp.terms[0]) = std::pair(votes, candidate.error);
  }
  for (int round = 0; round < fitting_rounds; ++round) warp = refitted(matches, warp);
  return warp;
}

}  // namespace weft::spectra
