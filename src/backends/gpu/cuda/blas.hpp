// Matrix products by cuBLAS.
#pragma once

#include "backends/gpu/codegen/queue.hpp"
#include "backends/gpu/cuda/driver.hpp"

namespace weft::cuda {

/// The context must be current in every call.
class Blas {
 public:
  /// The file that WEFT_CUBLAS names, or else the first of `files`. Null if there is none, or the variable says "none".
  static std::unique_ptr<Blas> open(const Context& context, Handle stream, const std::vector<std::string>& files);
  Blas(const Context& context, Handle stream, const std::vector<std::string>& files);

  /// Whether the product is large enough to repay loading the library, and its strides are ones that BLAS has.
  static bool suits(const gpu::Product& product);
  void multiply(const gpu::Product& product) const;

 private:
  template <class T>
  void multiply_as(const char* function, const gpu::Product& product) const;

  Library library_;
  std::shared_ptr<void> handle_;
};

}  // namespace weft::cuda
