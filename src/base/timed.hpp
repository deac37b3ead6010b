// Measuring a call.
#pragma once

#include <chrono>

namespace weft {

/// Calls the function and adds the time that it took to `seconds`.
template <class Function>
auto timed(double& seconds, const Function& function) {
  struct Watch {
    double& seconds;
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    ~Watch() { seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(); }
  };
  const Watch watch{seconds};
  return function();
}

}  // namespace weft
