// Spreads many small runs of one program over remote workers. Each run goes whole to one worker.
#pragma once

#include <mutex>

#include "runtime/remote_workers.hpp"
#include "weft/job.hpp"

namespace weft::runtime {

/// Threads may share it.
class Dispatcher {
 public:
  Dispatcher(std::shared_ptr<RemoteWorkers> remote, std::size_t program);

  /// Runs on the worker with the fewest runs in flight, and then the fewest done. A run counts as one item.
  JobResults run(std::vector<Argument> arguments);

 private:
  struct Load {
    int in_hand = 0;
    std::int64_t done = 0;

    auto operator<=>(const Load&) const = default;
  };

  std::size_t take_turn();

  std::shared_ptr<RemoteWorkers> remote_workers_;
  std::unique_ptr<RemoteWorkers::Round> round_;
  std::vector<std::string> names_;
  std::mutex mutex_;
  std::vector<Load> loads_;
};

}  // namespace weft::runtime
