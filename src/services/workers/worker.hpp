// A worker process of the server or the cluster: how it is started, spoken to, and watched while it works.
#pragma once

#include <chrono>

#include "base/process.hpp"
#include "services/workers/channel.hpp"

namespace weft::workers {

/// The channel ends when the process does, even if a child of it still holds the socket.
class Worker {
 public:
  explicit Worker(Process::Setup setup) : Worker(std::move(setup), socket_pair()) {}

  Channel channel;
  Process process;

 private:
  Worker(Process::Setup setup, std::pair<Descriptor, Descriptor> ends);
};

/// Holds a worker to its limits for one order.
class Watchdog {
 public:
  /// 0 is no limit.
  struct Limits {
    double seconds = 0;
    double stall_seconds = 0;  // With no use of the processor.
    std::size_t memory = 0;
  };
  enum class Breach : std::uint8_t { none, time, stall, memory };

  Watchdog(const Worker& worker, Limits limits) : process_(worker.process), limits_(limits) {}

  /// Call it several times a second.
  Breach check();

 private:
  using Clock = std::chrono::steady_clock;

  const Process& process_;
  Limits limits_;
  Clock::time_point last_check_ = Clock::now();
  double seconds_ = 0;
  double stalled_seconds_ = 0;
  std::uint64_t ticks_ = 0;
};

}  // namespace weft::workers
