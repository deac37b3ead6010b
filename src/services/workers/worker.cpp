#include "services/workers/worker.hpp"

#include <sys/socket.h>

#include <algorithm>

namespace weft::workers {
namespace {

// A longer gap between checks means that the whole job was suspended, which is not the worker's fault.
constexpr double longest_gap_seconds = 0.5;

Process::Setup with_channel(Process::Setup setup, int own_end, int workers_end) {
  setup.inherited.push_back(workers_end);
  setup.environment[channel_variable] = std::to_string(workers_end);
  setup.on_end = [own_end] { shutdown(own_end, SHUT_RDWR); };  // What has arrived can still be read.
  return setup;
}

}  // namespace

Worker::Worker(Process::Setup setup, std::pair<Descriptor, Descriptor> ends)
    : channel(std::move(ends.first)),
      process(with_channel(std::move(setup), channel.descriptor(), ends.second.get())) {}

Watchdog::Breach Watchdog::check() {
  const Clock::time_point before = std::exchange(last_check_, Clock::now());
  const double gap = std::min(std::chrono::duration<double>(last_check_ - before).count(), longest_gap_seconds);
  seconds_ += gap;
  if (limits_.stall_seconds > 0) {
    const std::uint64_t used = std::exchange(ticks_, process_.ticks());
    stalled_seconds_ = used == ticks_ ? stalled_seconds_ + gap : 0;
    if (stalled_seconds_ >= limits_.stall_seconds) return Breach::stall;
  }
  if (limits_.seconds > 0 && seconds_ > limits_.seconds) return Breach::time;
  return limits_.memory > 0 && process_.resident_bytes() > limits_.memory ? Breach::memory : Breach::none;
}

}  // namespace weft::workers
