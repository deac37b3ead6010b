// The line of your source that calls an operation. Plans and failed checks name it. You need never write this type.
#pragma once

#include <source_location>

// Weft's own sources define this as no location, so that an operation made of others keeps its caller's.
#ifndef WEFT_CALLER
#define WEFT_CALLER std::source_location::current()
#endif

namespace weft {

/// While it lives, the arrays that this thread describes come from its line.
class Caller {
 public:
  Caller(std::source_location location = WEFT_CALLER) : Caller(location.file_name(), location.line()) {}
  /// For bindings to other languages. The name must outlive the Caller. Line 0 changes nothing.
  Caller(const char* file, unsigned line);
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller();

 private:
  const char* outer_file_;
  unsigned outer_line_;
};

}  // namespace weft
