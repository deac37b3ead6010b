// NVIDIA's run-time compiler, which needs no GPU.
#pragma once

#include <string>

#include "base/library.hpp"

namespace weft::gpu {

class Nvrtc {
 public:
  /// Throws RunError where it is not installed.
  Nvrtc();

  /// "13.0".
  std::string version() const;

  struct Output {
    std::string code;
    std::string log;  // For machine code, it has each function's registers and spills.
  };

  /// An architecture is a compute capability times ten. These throw RunError with the log where the build fails.
  Output ptx(const std::string& source, int architecture) const { return build(source, architecture, false); }
  /// Machine code or, for a GPU that is newer than this compiler, PTX for the driver to finish.
  Output loadable(const std::string& source, int architecture) const;

 private:
  struct Program;
  Output build(const std::string& source, int architecture, bool is_native) const;
  void check(int status) const;

  Library library_;
  int (*version_)(int*, int*);
  const char* (*error_text_)(int);
  int (*count_architectures_)(int*);
  int (*list_architectures_)(int*);
  int (*create_)(Program**, const char*, const char*, int, const char* const*, const char* const*);
  int (*destroy_)(Program**);
  int (*compile_)(Program*, int, const char* const*);
};

}  // namespace weft::gpu
