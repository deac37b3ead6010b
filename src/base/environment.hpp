// Environment variables.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace weft {

/// The variable's value, unless it is unset or empty.
inline std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

}  // namespace weft
