// The balancer: it deals ranges to workers, overlaps their reading and writing with computing, and redoes what fails.
#pragma once

#include <exception>
#include <mutex>
#include <vector>

#include "runtime/ranges/range.hpp"
#include "weft/job.hpp"

namespace weft::runtime {

/// Work that is done in ranges. A range holds a slot, with its memory, from `fetch` until it is done or delivered, so
/// the slots limit the ranges in flight. If `compute` fails, the worker is dropped; any other failure ends the work.
class Work {
 public:
  struct Terms {
    Range range;
    std::size_t slots;
    std::int64_t suggested;  // As in Demand.
    double cost;
    bool prefetches;  // Whether `fetch` is slow enough to do ahead.
    bool delivers;
    /// Ranges that are reserved for one worker each. Others take them only if that worker becomes inactive.
    std::vector<std::pair<std::size_t, Range>> pinned{};
    /// Ranges whose results a checkpoint has. They are fetched and computed unsplit, and credited to no worker.
    std::vector<Range> known{};
    /// If not 0, each range must be a whole subtree over leaves of this length (see ranges/subtrees.hpp).
    std::int64_t leaf = 0;
  };

  virtual ~Work() = default;

  /// The number of workers, which can grow but never shrinks.
  virtual std::size_t workers() const = 0;
  /// The longest range that the worker can take now, which may be 0.
  virtual std::int64_t limit(std::size_t worker) const = 0;

  virtual void fetch(std::size_t slot, Range range) = 0;
  /// Gives the seconds that it took, without any wait for the worker. If it throws, it has no lasting effect.
  virtual double compute(std::size_t slot, std::size_t worker) = 0;
  /// Called in the ranges' order, on the thread that calls `dispatch`.
  virtual void deliver(std::size_t slot) = 0;

  /// Makes the worker's limit 0, or throws if no other could go on.
  virtual void drop(std::size_t worker, const std::exception_ptr& cause) = 0;
  virtual void observe(Event event) = 0;
};

/// `workers` passes in the known speeds, and receives the measured ones and the items that each worker has done. Throws
/// Cancelled on a stop. It returns or throws only when no range is in flight.
void dispatch(Work& work, const Work::Terms& terms, const Policy& policy, const std::stop_token& stop,
              std::vector<Demand::Worker>& workers);

}  // namespace weft::runtime
