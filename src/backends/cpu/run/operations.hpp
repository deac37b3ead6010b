// The reductions as C++ types, for the collective operations that are not generated.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "base/dtype.hpp"
#include "ir/reduction.hpp"

namespace weft::cpu {

template <class T>
constexpr bool is_nan(T value) {
  if constexpr (std::is_floating_point_v<T>) return value != value;
  return false;
}

// Each operation defines the type of its partial results, and how to combine two of them, as scalars or vectors.
template <class T>
using Widened = std::conditional_t<std::is_floating_point_v<T>, double, std::uint64_t>;

template <class T>
struct Sum {
  using Partial = Widened<T>;
  static Partial join(Partial a, Partial b) { return a + b; }

  template <class Vector>
  [[gnu::always_inline]] static void join_into(Vector& a, const Vector& b) {
    a += b;
  }
};

template <class T>
struct Product {
  using Partial = Widened<T>;
  static Partial join(Partial a, Partial b) { return a * b; }
};

template <class T, bool is_minimum>
struct Extreme {
  using Partial = T;
  static bool beats(T a, T b) { return (is_minimum ? a < b : a > b) || (is_nan(a) && !is_nan(b)); }
  static T join(T a, T b) {
    const T ordered = (is_minimum ? b < a : b > a) ? b : a;
    if constexpr (std::is_floating_point_v<T>) {
      // Equal floats differ only as the two zeros do, in the sign bit.
      using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
      const auto [x, y] = std::pair(std::bit_cast<Word>(a), std::bit_cast<Word>(b));
      const T tied = std::bit_cast<T>(is_minimum ? x | y : x & y);
      return is_nan(b) ? b : a == b ? tied : ordered;
    }
    return ordered;
  }

  template <class Vector>
  [[gnu::always_inline]] static void join_into(Vector& a, const Vector& b) {
    using Words = decltype(a < b);
    const auto x = reinterpret_cast<Words>(a);
    const auto y = reinterpret_cast<Words>(b);
    if constexpr (std::is_floating_point_v<T>) a = a == b ? reinterpret_cast<Vector>(is_minimum ? x | y : x & y) : a;
    a = (is_minimum ? b < a : b > a) ? b : a;
    a = b != b ? b : a;
  }
};

/// Whether ir/reduction.hpp prescribes the order.
template <class Operation, class T>
constexpr bool is_ordered =
    std::is_floating_point_v<T> && (std::is_same_v<Operation, Sum<T>> || std::is_same_v<Operation, Product<T>>);

/// `with_type`, but a bool is the byte that holds it.
template <class Function>
void with_stored_type(DType type, const Function& function) {
  with_type(type, [&]<class T>(T) { function(std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>{}); });
}

/// Calls `function(operation, identity)`; the identity has the C++ type in which to read the elements.
template <class Function>
void with_operation(ir::Reduction kind, DType type, const Function& function) {
  const ir::Op op = ir::operation_of(kind);
  with_stored_type(type, [&]<class T>(T) {
    // Signed integers wrap as unsigned ones do.
    using Unsigned = std::make_unsigned_t<std::conditional_t<std::is_integral_v<T>, T, int>>;
    using Number = std::conditional_t<std::is_integral_v<T>, Unsigned, T>;
    const T identity = ir::from_bits<T>(ir::identity_of(kind, type));
    if (op == ir::Op::add) return function(Sum<Number>(), static_cast<Number>(identity));
    if (op == ir::Op::mul) return function(Product<Number>(), static_cast<Number>(identity));
    if (op == ir::Op::minimum) return function(Extreme<T, true>(), identity);
    return function(Extreme<T, false>(), identity);
  });
}

}  // namespace weft::cpu
