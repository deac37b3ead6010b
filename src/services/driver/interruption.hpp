// Ctrl-C as a request to stop, so that a run can tidy up.
#pragma once

#include <array>
#include <csignal>
#include <stop_token>
#include <thread>

namespace weft::driver {

/// While it lives, SIGINT and SIGTERM request a stop. A second signal, or a run that does not heed the first in a few
/// seconds, ends the process as usual. There may be only one at a time.
class Interruption {
 public:
  explicit Interruption(std::stop_source stop);
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  /// Ends the process with the signal that was caught, if any, so that a shell knows to stop too.
  static void pass_on();

 private:
  std::array<struct sigaction, 2> before_{};
  std::jthread watcher_;
};

}  // namespace weft::driver
