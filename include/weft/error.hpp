// What Weft throws. The library never exits or aborts.
#pragma once

#include <stdexcept>

namespace weft {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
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
