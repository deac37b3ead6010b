// What Weft throws. The library never exits or aborts.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>

namespace weft {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  Error(const std::string& message, const std::string& location)
      : std::runtime_error(message), location_(std::make_shared<std::string>(location)) {}

  /// For a check that failed in a run, the line that made it, such as "solve.cpp, line 12". Otherwise it is empty.
  std::string location() const { return location_ ? *location_ : std::string(); }

 private:
  std::shared_ptr<const std::string> location_;  // Shared, so that copying the exception cannot throw.
};

/// A fault in the arguments, the program or an input, a failed `require` included.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A failure of the machine while running: memory, a disk, a device.
class RunError : public Error {
 public:
  using Error::Error;
};

/// A job was asked to stop.
class Cancelled : public RunError {
 public:
  Cancelled() : RunError("the run was cancelled") {}
};

/// A bug in Weft.
class InternalError : public Error {
 public:
  using Error::Error;
};

}  // namespace weft
