// How a job's work is dealt out to its devices.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace weft {

/// A worker's call for its next range. An item is one position along the work axis.
struct Demand {
  struct Worker {
    bool is_active = true;   // Not if it has been dropped, or cannot run this phase.
    std::int64_t taken = 0;  // Items, done or not.
    double speed = 0;        // Its recent items a second; 0 until it has been measured.
  };

  std::span<const Worker> workers;
  std::size_t asking;
  std::int64_t total;
  std::int64_t left;       // Not yet taken, and at least 1.
  std::int64_t suggested;  // In ranges up to this, reading and writing overlap well with computing.
  double cost;             // Of an item, roughly, in additions.
};

/// Gives the length of the range, or 0 to leave the rest to the others. The job shortens it to what is left and what
/// fits in memory, and if all decline, one takes the rest. It may be called often, and its answer not used.
using Policy = std::function<std::int64_t(const Demand&)>;

namespace balance {

/// Ranges of a small part of the time that is left, at each worker's own speed.
Policy by_throughput();
/// A share for each worker, in proportion to its weight. One with no weight has 1.
Policy by_shares(std::vector<double> weights = {});
/// Ranges of one length, to whichever worker is free.
Policy fixed(std::int64_t items);
/// Half of an equal share of what is left.
Policy guided();

}  // namespace balance
}  // namespace weft
