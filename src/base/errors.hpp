// Throwing the three kinds of error with a formatted message.
#pragma once

#include <fmt/core.h>

#include <utility>

#include "weft/error.hpp"

namespace weft {

/// The user's fault. Name the file, port or value, the cause, and how to fix it.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

/// The machine's fault.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw RunError(fmt::format(message, std::forward<Args>(args)...));
}

/// Weft's fault.
template <class... Args>
[[noreturn]] void bug(fmt::format_string<Args...> message, Args&&... args) {
  throw InternalError("this is a bug in Weft: " + fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace weft
