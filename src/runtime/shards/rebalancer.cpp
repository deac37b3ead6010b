#include "runtime/shards/rebalancer.hpp"

#include <algorithm>
#include <numeric>

namespace weft::runtime {
namespace {

constexpr double least_measured_seconds = 0.005;
constexpr double measured_seconds = 0.1;
constexpr double work_per_move = 20;
// The slowest rank's time, over the mean. Noise can pass the first, so that must be seen twice running.
constexpr double least_imbalance = 1.04;
constexpr double sure_imbalance = 1.3;
// Of an equal share. A rank with no work could not show that it has become quicker.
constexpr double least_share = 1.0 / 64;

void normalise(std::vector<double>& shares) {
  const double sum = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share /= sum;
}

}  // namespace

bool Rebalancer::consider(Effort effort) {
  struct Times {
    double most;
    double sum;
    double move;
  };
  struct Report {
    double speed;
    double limit;
  };
  effort_ = {effort_.cost + effort.cost, effort_.seconds + effort.seconds};
  const Times times = all_reduce_one(
      cluster_.ranks(), Times{effort_.seconds, effort_.seconds, move_seconds_},
      [](Times a, Times b) { return Times{std::max(a.most, b.most), a.sum + b.sum, std::max(a.move, b.move)}; });
  const bool is_first = !has_measured_;
  if (times.most < (is_first ? least_measured_seconds : std::max(measured_seconds, work_per_move * times.move)))
    return false;
  has_measured_ = true;
  const Effort own = std::exchange(effort_, {});
  const std::vector<double> earlier = std::exchange(earlier_, {});
  // Each rank may have added the times up in another order, so the first one's verdict counts.
  const double imbalance = from_first_rank(cluster_.ranks(), times.most * partitioner_.ranks() / times.sum);
  if (imbalance < least_imbalance) return false;

  const std::vector<Report> reports =
      all_gather_one(cluster_.ranks(), Report{own.seconds > 0 ? own.cost / own.seconds : 0, cluster_.memory / bytes_});
  std::vector<double> shares = partitioner_.shares();
  double measured_share = 0;
  double speed = 0;
  for (std::size_t rank = 0; rank < shares.size(); ++rank) {
    measured_share += reports[rank].speed > 0 ? shares[rank] : 0;
    speed += reports[rank].speed;
  }
  std::vector<double> limits;
  double most_change = 1;
  for (std::size_t rank = 0; rank < shares.size(); ++rank) {
    const double now = reports[rank].speed > 0 ? reports[rank].speed / speed * measured_share / shares[rank] : 1;
    const double before = !earlier.empty() ? earlier[rank] : is_first && imbalance > sure_imbalance ? now : 1;
    const double factor = std::clamp(1.0, std::min(now, before), std::max(now, before));
    earlier_.push_back(now / factor);
    shares[rank] = std::max(shares[rank] * factor, least_share / partitioner_.ranks());
    limits.push_back(reports[rank].limit);
    most_change = std::max({most_change, factor, 1 / factor});
  }
  if (most_change < least_imbalance) return false;
  partitioner_.set_shares(shares_within(std::move(shares), limits));
  return true;
}

std::vector<double> shares_within(std::vector<double> wanted, std::span<const double> limits) {
  constexpr int rounds = 32;
  for (int round = 0; round < rounds; ++round) {
    normalise(wanted);
    std::ranges::transform(wanted, limits, wanted.begin(), std::ranges::min);
  }
  normalise(wanted);
  return wanted;
}

}  // namespace weft::runtime
