// Making and comparing buffers.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "base/dtype.hpp"
#include "base/text.hpp"
#include "weft/weft.hpp"

namespace weft::testing {

/// Small numbers, among which `special_rate` are zeros, extremes, infinities and NaN.
inline Buffer random_buffer(DType type, const Extents& extents, std::mt19937& random, double special_rate = 0) {
  Buffer buffer(type, extents);
  with_type(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    const std::array<T, 8> special{T{0},
                                   static_cast<T>(-1),
                                   Limits::max(),
                                   Limits::lowest(),
                                   Limits::infinity(),
                                   static_cast<T>(-Limits::infinity()),
                                   Limits::quiet_NaN(),
                                   Limits::denorm_min()};
    for (T& element : buffer.mutable_values<T>()) {
      const auto number = static_cast<int>(random() % 2001) - 1000;
      element = std::is_floating_point_v<T> ? static_cast<T>(number / 64.0)
                                            : static_cast<T>(std::is_same_v<T, bool> ? number % 2 : number / 40);
      if (random() % 10000 < special_rate * 10000) element = special.at(random() % special.size());
    }
  });
  return buffer;
}

/// The same type, shape and bits, except that any NaN is as good as another.
inline ::testing::AssertionResult same_bits(const Buffer& got, const Buffer& wanted) {
  if (got.dtype() != wanted.dtype() || got.extents() != wanted.extents()) {
    return ::testing::AssertionFailure() << name_of(got.dtype()) << format_extents(got.extents()) << " is not "
                                         << name_of(wanted.dtype()) << format_extents(wanted.extents());
  }
  return with_type(got.dtype(), [&]<class T>(T) {
    const std::span<const T> a = got.values<T>();
    const std::span<const T> b = wanted.values<T>();
    for (std::size_t k = 0; k < a.size(); ++k) {
      const auto x = static_cast<double>(a[k]);
      const auto y = static_cast<double>(b[k]);
      if ((a[k] != b[k] || std::signbit(x) != std::signbit(y)) && !(std::isnan(x) && std::isnan(y))) {
        return ::testing::AssertionFailure()
               << "element " << k << " of " << format_extents(got.extents()) << " is " << +a[k] << ", not " << +b[k];
      }
    }
    return ::testing::AssertionSuccess();
  });
}

/// Row-major elements as an array.
template <class T>
Array table(const Extents& extents, const std::vector<T>& elements) {
  return array(Buffer::copy_of(elements, extents));
}

}  // namespace weft::testing
