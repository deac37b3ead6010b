// Waiting for C++ from Python so that Ctrl-C ends the wait.
#pragma once

#include <functional>
#include <stop_token>

namespace weft::python {

/// Gives up the GIL while another thread does the action. On Ctrl-C it requests a stop and throws. An action that does
/// not heed that is left running, after a call of `on_leaving`.
void interruptibly(std::function<void(const std::stop_token&)> action, const std::function<void()>& on_leaving);

}  // namespace weft::python
