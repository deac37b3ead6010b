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

  template <class Vector>
  [[gnu::always_inline]] static void join_into(Vector& a, const Vector& b) {
    a *= b;
  }
};

/// The unsigned integer that is as wide as a float.
template <class T>
using WordFor = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T, bool is_minimum>
struct Extreme {
  using Partial = T;
  static bool beats(T a, T b) { return (is_minimum ? a < b : a > b) || (is_nan(a) && !is_nan(b)); }
  /// Of the two zeros it gives `a`, which saves work where the caller can tell which it wants.
  static T pick(T a, T b) {
    const T ordered = (is_minimum ? b < a : b > a) ? b : a;
    return is_nan(b) ? b : ordered;
  }

  static T join(T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
      // Equal floats differ only as the two zeros do, in the sign bit.
      const auto [x, y] = std::pair(std::bit_cast<WordFor<T>>(a), std::bit_cast<WordFor<T>>(b));
      return a == b ? std::bit_cast<T>(is_minimum ? x | y : x & y) : pick(a, b);
    }
    return pick(a, b);
  }

  template <class Vector>
  [[gnu::always_inline]] static void join_into(Vector& a, const Vector& b) {
    a = (is_minimum ? b < a : b > a) ? b : a;
    a = b != b ? b : a;
  }
};

/// Joins a later partial result to an earlier one, as a scan does.
template <class Operation, class Partial = typename Operation::Partial>
[[gnu::always_inline]] inline Partial in_turn(std::type_identity_t<Partial> earlier,
                                              std::type_identity_t<Partial> later) {
  if constexpr (requires { Operation::pick(later, earlier); }) {
    return Operation::pick(later, earlier);
  } else {
    return Operation::join(earlier, later);
  }
}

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
