#include "backends/cpu/fourier/plan.hpp"

#include <bit>
#include <cmath>
#include <numbers>

namespace weft::cpu::fourier {
namespace {

// From this length on, one row per lane would overflow the first-level cache.
constexpr std::int64_t min_long_length = 256;

// exp(-2 pi i k / length). Quarter turns are applied exactly, so the roots on the axes have no error.
std::complex<long double> root(std::int64_t k, std::int64_t length) {
  std::complex<long double> value = std::polar(1.0L, -std::numbers::pi_v<long double> / 2 * (4 * k % length) / length);
  for (std::int64_t quarter = 0; quarter < 4 * k / length; ++quarter) value = {value.imag(), -value.real()};
  return value;
}

int next_radix(std::int64_t length) {
  const int twos = std::countr_zero(static_cast<std::uint64_t>(length));
  if (twos > 0) return twos == 1 ? 2 : twos == 2 || twos == 4 ? 4 : 8;
  int radix = 3;
  while (length % radix != 0) radix += 2;
  return radix;
}

// The shorter side of the most nearly square matrix with this many elements, or 1 for a short row.
std::int64_t matrix_width(std::int64_t length) {
  auto width = length < min_long_length ? 1 : static_cast<std::int64_t>(std::sqrt(length));
  while (length % width != 0) --width;
  return width;
}

}  // namespace

bool is_smooth(std::int64_t length) {
  for (int factor = 2; factor <= max_radix; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

Roots::Roots(std::int64_t length) {
  const auto step = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(std::sqrt(length))));
  for (std::int64_t k = 0; k < step; ++k) fine_.push_back(root(k, length));
  for (std::int64_t k = 0; k < length; k += step) coarse_.push_back(root(k, length));
}

template <class T>
LanePlan<T>::LanePlan(std::int64_t of) : length(of) {
  const Roots turn(length);
  for (std::int64_t stride = 1; stride < length; stride *= passes.back().radix) {
    const int radix = next_radix(length / stride);
    Pass& pass = passes.emplace_back(Pass{radix, length / stride / radix, stride});
    for (std::int64_t group = 0; group < pass.groups; ++group) {
      for (int k = 0; k < radix; ++k) pass.twiddles.push_back(turn.at<T>(group * k * stride));
    }
    for (int k = 0; k < radix; ++k) pass.roots.push_back(turn.at<T>(length / radix * k));
  }
}

template <class T>
Plan<T>::Plan(std::int64_t of, int vector_bits)
    : length(of),
      lanes(vector_bits / (8 * static_cast<int>(sizeof(T)))),
      down(length / matrix_width(length)),
      across(length / down.length) {
  if (is_short()) return;
  const Roots turn(length);
  twiddles.resize(groups(across) * down.length * 2 * lanes);
  for (std::int64_t group = 0; group < groups(across); ++group) {
    for (std::int64_t k = 0; k < down.length; ++k) {
      T* const parts = &twiddles[(group * down.length + k) * 2 * lanes];
      for (std::int64_t lane = 0; lane < std::min<std::int64_t>(lanes, across.length - group * lanes); ++lane) {
        const std::complex<T> twiddle = turn.at<T>(k * (group * lanes + lane));
        parts[lane] = twiddle.real();
        parts[lanes + lane] = twiddle.imag();
      }
    }
  }
}

template struct Plan<float>;
template struct Plan<double>;

}  // namespace weft::cpu::fourier
