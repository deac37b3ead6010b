// Load balancing over workers that already hold their data, so that only ranges are sent to them.
#pragma once

#include "runtime/balance/balancer.hpp"

namespace weft::cluster {

struct WorkerCallbacks {
  std::size_t count;
  std::function<bool(std::size_t worker)> is_able;
  /// Must leave the data unchanged if it throws, since the range may be retried.
  std::function<void(std::size_t worker, runtime::Range range)> compute;
  /// Whether a failed worker's ranges may go to another worker.
  bool can_reassign = true;
};

/// Only the ranges of `terms` need be set. A failed worker is dropped with a warning, if another can take its work.
void balance_over(const WorkerCallbacks& workers, runtime::Work::Terms terms, const std::stop_token& stop,
                  std::vector<Demand::Worker>& records);

}  // namespace weft::cluster
