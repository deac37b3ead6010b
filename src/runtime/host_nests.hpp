// Long loops of small steps, on devices that launch each step. One processor core does those far sooner, so after some
// iterations the rest run as a loop nest on the host.
#pragma once

#include <map>
#include <mutex>

#include "runtime/device.hpp"

namespace weft::runtime {

/// The iterations to launch first. By then the launches have cost about as much as moving the loop's arrays will.
constexpr std::int64_t iterations_before_host_nest(std::size_t bytes_to_move) {
  return 64 + static_cast<std::int64_t>(bytes_to_move >> 16);
}

/// The code of a plan's `host_nests`. Each is compiled by the cpu device when a run first needs it.
class HostNests {
 public:
  explicit HostNests(const compiler::Plan& plan) : plan_(plan) {}

  /// It holds that one nest, as number 0. Threads may call this at once.
  const Code& code(std::size_t nest) const;

 private:
  struct Compiled {
    compiler::Plan plan;
    std::unique_ptr<Code> code;
  };

  const compiler::Plan& plan_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<Device> cpu_;
  mutable std::map<std::size_t, Compiled> compiled_;
};

}  // namespace weft::runtime
