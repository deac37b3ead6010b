// The vector code of a transform, built for each instruction set.
#pragma once

#include "backends/cpu/fourier/plan.hpp"

namespace weft::cpu::fourier {

/// A piece of work for one thread. Arrays interleave real and imaginary parts.
template <class T>
struct Step {
  enum class Kind : std::uint8_t {
    short_rows,  // Transforms `count` rows.
    down,        // Transforms group `which` of a long row's columns into `matrix`.
    across,      // Transforms group `which` of the rows of `matrix` into `result`.
  };

  Kind kind;
  const Plan<T>& plan;
  bool inverse;
  const T* source;
  T* result;  // It may be the source.
  std::int64_t count = 0;
  std::int64_t which = 0;
  T* matrix = nullptr;
  T* scratch = nullptr;
};

/// The sizes of `matrix` and `scratch`, in elements of type T. Both arrays must be vector-aligned.
template <class T>
std::int64_t matrix_size(const Plan<T>& plan) {
  return plan.groups(plan.down) * plan.groups(plan.across) * plan.lanes * plan.lanes * 2;
}
template <class T>
std::int64_t scratch_size(const Plan<T>& plan) {
  return plan.groups(plan.down) * plan.lanes * plan.lanes * 4;
}

template <class T>
void run(const Step<T>& step);

}  // namespace weft::cpu::fourier
