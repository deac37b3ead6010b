// The policies, on workers whose time is simulated.
#include <algorithm>

#include "support/errors.hpp"
#include "weft/weft.hpp"

namespace weft::testing {
namespace {

using ::testing::ElementsAre;

constexpr std::int64_t total = 140'000;

// `speed` is in items a second. Gives when the last worker ends.
double finish_time(const Policy& policy, std::size_t count,
                   const std::function<double(std::size_t worker, double time)>& speed) {
  std::vector<Demand::Worker> workers(count);
  std::vector<double> free_at(count);
  double end = 0;
  for (std::int64_t left = total; left > 0;) {
    const std::size_t next = std::ranges::min_element(free_at) - free_at.begin();
    const std::int64_t items = std::min(policy({workers, next, total, left, total, 1e5}), left);
    const double start = free_at[next];
    for (std::int64_t k = 0; k < items; ++k) free_at[next] += 1 / speed(next, free_at[next]);
    end = std::max(end, free_at[next]);
    workers[next] = {true, workers[next].taken + items,
                     items > 0 ? static_cast<double>(items) / (free_at[next] - start) : 0};
    if (items == 0) free_at[next] = 1e9;
    left -= items;
  }
  return end;
}

TEST(Balance, ByThroughputFollowsAWorkerThatSlowsDown) {
  for (const double change : {0.1, 0.5, 0.8, 0.95}) {
    const auto speed = [&](std::size_t worker, double time) {
      return 1e4 * std::array{1, 3, time < change ? 10 : 2}.at(worker);
    };
    const double ideal = change + (1 - change) * 14 / 6;
    EXPECT_LT(finish_time(balance::by_throughput(), 3, speed), 1.03 * ideal) << change;
    EXPECT_GT(finish_time(balance::by_shares({1, 3, 10}), 3, speed), 1.1 * ideal) << change;
  }
}

TEST(Balance, AllEndTogetherAtSteadySpeeds) {
  const auto speed = [](std::size_t, double) { return 7e4; };
  for (const Policy& policy : {balance::by_throughput(), balance::by_shares(), balance::guided(), balance::fixed(100)})
    EXPECT_NEAR(finish_time(policy, 2, speed), 1, 0.01);
}

TEST(Balance, SharesAreThoseOfTheJob) {
  const Program program({}, {{"y", iota(Extent(parameter("n", std::int64_t{100'000}))) * 2}});
  const auto shares_by = [&](Policy policy) {
    std::vector<std::int64_t> items;
    for (const auto& share : Job(program, {std::vector(3, Device("cpu")), 0, std::move(policy)}).run({}).shares)
      items.push_back(share.items);
    return items;
  };
  EXPECT_THAT(shares_by(balance::by_shares({1, 0, 3})), ElementsAre(25'000, 0, 75'000));
  EXPECT_THAT(shares_by([](const Demand& demand) { return demand.asking == 1 ? 999 : 0; }), ElementsAre(0, 100'000, 0));
  EXPECT_THAT(shares_by([](const Demand&) { return 0; }), ElementsAre(100'000, 0, 0));
  EXPECT_THAT(shares_by(balance::by_throughput()), ::testing::Each(::testing::Gt(0)));
}

TEST(Balance, RefusesNonsense) {
  EXPECT_REFUSED(balance::fixed(0), "at least 1 item");
  EXPECT_REFUSED(balance::by_shares({-1}), "not negative");
}

}  // namespace
}  // namespace weft::testing
