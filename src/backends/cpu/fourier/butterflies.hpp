// FFT butterflies and passes on arrays of vectors. Each lane is a separate transform.
#pragma once

#include <array>
#include <numbers>
#include <utility>

#include "backends/cpu/fourier/plan.hpp"

namespace weft::cpu::fourier {

template <class Vector>
struct Complex {
  Vector real;
  Vector imag;

  Complex operator+(const Complex& z) const { return {real + z.real, imag + z.imag}; }
  Complex operator-(const Complex& z) const { return {real - z.real, imag - z.imag}; }
  /// The parts of the factor are numbers or vectors.
  template <class Part>
  Complex times(const Part& a, const Part& b) const {
    return {real * a - imag * b, real * b + imag * a};
  }
  template <class Part>
  Complex scaled(const Part& factor) const {
    return {real * factor, imag * factor};
  }
  Complex times_minus_i() const { return {imag, -real}; }
};

template <class Z, class Root>
void butterfly(std::array<Z, 2>& z, int /*radix*/, const Root* /*roots*/) {
  z = {z[0] + z[1], z[0] - z[1]};
}

template <class Z, class Root>
void butterfly(std::array<Z, 4>& z, int /*radix*/, const Root* /*roots*/) {
  const std::array sums{z[0] + z[2], z[1] + z[3]};
  const std::array differences{z[0] - z[2], (z[1] - z[3]).times_minus_i()};
  z = {sums[0] + sums[1], differences[0] + differences[1], sums[0] - sums[1], differences[0] - differences[1]};
}

template <class Z, class T>
void butterfly(std::array<Z, 8>& z, int /*radix*/, const std::complex<T>* roots) {
  const auto eighth_turn = [](const Z& x) { return (x + x.times_minus_i()).scaled(std::numbers::sqrt2_v<T> / 2); };
  std::array even{z[0] + z[4], z[1] + z[5], z[2] + z[6], z[3] + z[7]};
  std::array odd{z[0] - z[4], eighth_turn(z[1] - z[5]), (z[2] - z[6]).times_minus_i(),
                 eighth_turn(z[3] - z[7]).times_minus_i()};
  butterfly(even, 4, roots);
  butterfly(odd, 4, roots);
  z = {even[0], odd[0], even[1], odd[1], even[2], odd[2], even[3], odd[3]};
}

// Any odd radix. Terms j and radix - j share their cosine, and so do results k and radix - k.
template <class Z, std::size_t capacity, class T>
  requires(capacity % 2 == 1)
void butterfly(std::array<Z, capacity>& z, int radix, const std::complex<T>* roots) {
  std::array<Z, capacity> folded;
  folded[0] = z[0];
  for (int j = 1; 2 * j < radix; ++j) {
    folded[j] = z[j] + z[radix - j];
    folded[radix - j] = (z[radix - j] - z[j]).times_minus_i();
    z[0] = z[0] + folded[j];
  }
  for (int k = 1; 2 * k < radix; ++k) {
    Z cosines = folded[0];
    Z sines{};
    for (int j = 1, turn = k; 2 * j < radix; ++j, turn += turn + k < radix ? k : k - radix) {
      cosines = cosines + folded[j].scaled(roots[turn].real());
      sines = sines + folded[radix - j].scaled(roots[turn].imag());
    }
    z[k] = cosines + sines;
    z[radix - k] = cosines - sines;
  }
}

// `capacity` is the radix, or `max_radix` for a radix that is known only at run time.
template <int capacity, class Z, class Pass>
void run_pass(const Pass& pass, const Z* __restrict from, Z* __restrict to) {
  const int radix = capacity == max_radix ? pass.radix : capacity;
  const std::int64_t stride = pass.stride;
  const std::int64_t apart = stride * pass.groups;
  for (std::int64_t group = 0; group < pass.groups; ++group, from += stride, to += stride * radix) {
    const auto* const twiddles = &pass.twiddles[group * radix];
    for (std::int64_t at = 0; at < stride; ++at) {
      std::array<Z, capacity> z;
#pragma GCC unroll 8
      for (int k = 0; k < radix; ++k) z[k] = from[at + k * apart];
      butterfly(z, radix, pass.roots.data());
#pragma GCC unroll 8
      for (int k = 0; k < radix; ++k)
        to[at + k * stride] = k == 0 || group == 0 ? z[k] : z[k].times(twiddles[k].real(), twiddles[k].imag());
    }
  }
}

/// Overwrites both arrays, and returns the one that holds the result.
template <class Z, class T>
Z* transform_lanes(const LanePlan<T>& plan, Z* values, Z* spare) {
  for (const auto& pass : plan.passes) {
    switch (pass.radix) {
      case 2: run_pass<2>(pass, values, spare); break;
      case 3: run_pass<3>(pass, values, spare); break;
      case 4: run_pass<4>(pass, values, spare); break;
      case 5: run_pass<5>(pass, values, spare); break;
      case 8: run_pass<8>(pass, values, spare); break;
      default: run_pass<max_radix>(pass, values, spare);
    }
    std::swap(values, spare);
  }
  return values;
}

}  // namespace weft::cpu::fourier
