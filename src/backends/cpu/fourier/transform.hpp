// Fourier transforms of any length, on the device's threads.
#pragma once

#include <memory>
#include <mutex>
#include <tuple>

namespace weft::cpu::fourier {

template <class T>
class Transform;

/// Keeps a kernel's latest transform, since the next run most likely has the same length. Threads may share it.
class Transforms {
 public:
  explicit Transforms(int vector_bits) : vector_bits_(vector_bits) {}

  template <class T>
  std::shared_ptr<const Transform<T>> of_length(std::int64_t length);

 private:
  int vector_bits_;
  std::mutex mutex_;
  std::tuple<std::shared_ptr<const Transform<float>>, std::shared_ptr<const Transform<double>>> latest_;
};

}  // namespace weft::cpu::fourier
