// Runs in Skema's protocol (docs/server.md), with a raw TCP port for each unconnected input and output of the graph.
#pragma once

#include <future>

#include "services/server/pool.hpp"

namespace weft::server {

/// Threads may share it.
class RawRuns {
 public:
  RawRuns(const Settings& settings, Pool& pool, std::stop_token stop)
      : settings_(settings), pool_(pool), stop_(std::move(stop)) {}

  /// Opens listening ports and returns their numbers. They go to a worker, with the order, when a client first
  /// connects. Rejects with 503 if too many runs are open.
  std::vector<int> open(Bundle order, const std::string& address, std::size_t ports);
  std::size_t count();

 private:
  void run_when_connected(Bundle order, std::vector<Descriptor> listeners);

  const Settings& settings_;
  Pool& pool_;
  std::stop_token stop_;
  std::mutex mutex_;
  std::list<std::future<void>> runs_;
};

}  // namespace weft::server
