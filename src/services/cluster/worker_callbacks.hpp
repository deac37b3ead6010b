// The balancer, for work whose data lie where it is done.
#pragma once

#include "runtime/balance/balancer.hpp"

namespace weft::cluster {

struct WorkerCallbacks {
  std::size_t count;
  std::function<bool(std::size_t worker)> is_able;
  /// If it throws, it has no lasting effect.
  std::function<void(std::size_t worker, runtime::Range range)> compute;
  /// Whether the ranges of one that fails may go to another.
  bool can_reassign = true;
};

/// `terms` needs only its ranges. A hand that fails is left out from then on, with a warning, unless it is the last.
void balance_over(const WorkerCallbacks& workers, runtime::Work::Terms terms, const std::stop_token& stop,
                  std::vector<Demand::Worker>& records);

}  // namespace weft::cluster
