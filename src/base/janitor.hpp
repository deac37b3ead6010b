// Removing a temporary file even if this process is killed outright.
#pragma once

#include <sys/types.h>

#include <filesystem>

#include "base/descriptor.hpp"

namespace weft {

/// A shell in a session of its own. When this object or its process ends, it removes every file and folder whose path
/// begins so, which includes the lock files that MPI-IO puts beside one.
class Janitor {
 public:
  /// Throws RunError where it cannot be started.
  explicit Janitor(const std::filesystem::path& file);
  Janitor(const Janitor&) = delete;
  Janitor& operator=(const Janitor&) = delete;
  ~Janitor();

 private:
  Descriptor lifeline_;
  pid_t id_ = 0;
};

}  // namespace weft
