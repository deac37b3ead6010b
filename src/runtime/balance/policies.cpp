#include "weft/balance.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/errors.hpp"

namespace weft::balance {
namespace {

// A range should outlast its overhead, and end soon enough for progress to show and a stop to be heard.
constexpr double least_seconds = 0.002;
constexpr double most_seconds = 0.25;
// The same limits counted in additions, for a worker whose speed is not yet known.
constexpr double least_cost = 0x1p20;
constexpr double most_cost = 0x1p30;

// A device works in blocks of vectors, and a part of one takes as long as a whole.
constexpr std::uint64_t largest_block = 64;

std::int64_t in_whole_blocks(double items) {
  const auto count = static_cast<std::uint64_t>(std::clamp(items, 1.0, 0x1p62));
  return static_cast<std::int64_t>(count - count % std::min(std::bit_floor(count), largest_block));
}

double count_active(const Demand& demand) {
  return static_cast<double>(std::ranges::count(demand.workers, true, &Demand::Worker::is_active));
}

// A worker's first range is small, because the worker may turn out slow and the others need work too.
double first_range(const Demand& demand) {
  const double share = static_cast<double>(demand.total) / count_active(demand);
  const double items = std::clamp(share / 64, least_cost / demand.cost, most_cost / demand.cost);
  return count_active(demand) > 1 ? std::min(items, share / 8) : items;
}

// A range takes a small share of the remaining and of the total time, in case its worker slows down partway.
double measured_range(const Demand& demand) {
  const double own = demand.workers[demand.asking].speed;
  if (count_active(demand) == 1) return own * most_seconds;
  double all = 0;
  for (const Demand::Worker& worker : demand.workers)
    all += !worker.is_active ? 0 : worker.speed > 0 ? worker.speed : own;
  const auto total = static_cast<double>(demand.total);
  const double seconds = std::min(static_cast<double>(demand.left) / 6, total / 32) / all;
  // Overhead makes a short range look slow, which must not keep the next one short.
  return std::max(own * std::clamp(seconds, least_seconds, most_seconds), total / 1024 / count_active(demand));
}

}  // namespace

Policy by_throughput() {
  return [](const Demand& demand) {
    const double items = demand.workers[demand.asking].speed > 0 ? measured_range(demand) : first_range(demand);
    return std::min(in_whole_blocks(items), demand.suggested);
  };
}

Policy by_shares(std::vector<double> weights) {
  if (!std::ranges::all_of(weights, [](double weight) { return weight >= 0 && std::isfinite(weight); }))
    refuse("a share's weight must be a finite number, and not negative");
  return [weights = std::move(weights)](const Demand& demand) -> std::int64_t {
    const auto sum_before = [&](std::size_t end) {
      double sum = 0;
      for (std::size_t k = 0; k < end; ++k)
        sum += !demand.workers[k].is_active ? 0 : k < weights.size() ? weights[k] : 1;
      return sum;
    };
    const double all = sum_before(demand.workers.size());
    if (all == 0) return 0;
    const auto border = [&](std::size_t k) {
      return std::llround(static_cast<double>(demand.total) * sum_before(k) / all);
    };
    return std::max<std::int64_t>(
        border(demand.asking + 1) - border(demand.asking) - demand.workers[demand.asking].taken, 0);
  };
}

Policy fixed(std::int64_t items) {
  if (items < 1) refuse("a range must have at least 1 item, not {}", items);
  return [items](const Demand&) { return items; };
}

Policy guided() {
  return [](const Demand& demand) {
    return static_cast<std::int64_t>(std::ceil(static_cast<double>(demand.left) / (2 * count_active(demand))));
  };
}

}  // namespace weft::balance
