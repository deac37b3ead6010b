// What a Fourier transform of one length needs to know beforehand.
//
// Each vector lane runs a separate transform, so a butterfly never shuffles. A short row takes one lane. A long row is
// treated as a matrix, whose columns and then rows take one lane each. The choice depends on the length alone.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace weft::cpu::fourier {

constexpr int max_radix = 31;

/// Whether the length has no prime factor above `max_radix`.
bool is_smooth(std::int64_t length);

/// exp(-2 pi i k / length) for any k from 0 up to the length, from two short tables.
class Roots {
 public:
  explicit Roots(std::int64_t length);
  template <class T>
  std::complex<T> at(std::int64_t k) const {
    const std::complex<long double> a = coarse_[k / std::ssize(fine_)];
    const std::complex<long double> b = fine_[k % std::ssize(fine_)];
    return {static_cast<T>(a.real() * b.real() - a.imag() * b.imag()),
            static_cast<T>(a.real() * b.imag() + a.imag() * b.real())};
  }

 private:
  std::vector<std::complex<long double>> coarse_;
  std::vector<std::complex<long double>> fine_;
};

/// Stockham's passes, which leave the result in order.
template <class T>
struct LanePlan {
  struct Pass {
    int radix;
    std::int64_t groups;                    // Each group has its own twiddles.
    std::int64_t stride;                    // Also the butterflies in each group.
    std::vector<std::complex<T>> twiddles;  // [groups, radix]
    std::vector<std::complex<T>> roots;     // [radix]
  };

  explicit LanePlan(std::int64_t of);

  std::int64_t length;
  std::vector<Pass> passes;
};

/// For a smooth length, as a matrix of `down.length` by `across.length`. A short row is a single column.
template <class T>
struct Plan {
  Plan(std::int64_t of, int vector_bits);

  bool is_short() const { return across.length == 1; }
  std::int64_t groups(const LanePlan<T>& side) const { return (side.length + lanes - 1) / lanes; }

  std::int64_t length;
  int lanes;
  LanePlan<T> down;
  LanePlan<T> across;
  std::vector<T> twiddles;  // Applied between `down` and `across`: [groups(across), down.length, 2, lanes].
};

}  // namespace weft::cpu::fourier
