// NVIDIA's run-time compiler, which needs no GPU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/library.hpp"
#include "weft/error.hpp"

namespace weft::gpu {

class Nvrtc {
 public:
  struct Gpu {
    int driver_version;  // As 12040 for 12.4.
    int architecture;
  };

  /// The first that is installed and suits the GPU and its driver. Throws RunError, which says what to install.
  static Nvrtc find(std::optional<Gpu> gpu = {});

  /// "13.0".
  std::string version() const;

  /// Where the cuBLAS of its toolkit would be.
  std::vector<std::string> cublas_files() const;

  struct Output {
    std::string code;
    std::string log;  // For machine code from CUDA 12 on, it has each function's registers and spills.
  };

  /// It has the log.
  class BuildError : public RunError {
   public:
    using RunError::RunError;
  };

  /// An architecture is a compute capability times ten.
  Output ptx(const std::string& source, int architecture) const { return build(source, architecture, false); }
  /// Machine code or, for a GPU that is newer than this compiler, PTX for the driver to finish.
  Output loadable(const std::string& source, int architecture) const;

 private:
  struct Program;
  explicit Nvrtc(const std::vector<std::string>& files);
  int major_version() const { return std::stoi(version()); }
  /// The newest that it knows and the GPU can run.
  std::optional<int> target_for(int architecture) const;
  std::optional<std::string> objection_to(Gpu gpu) const;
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
