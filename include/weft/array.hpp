// Lazy arrays, and where they come from.
//
// An Array is a description of values, not the values: nothing is computed until `eval`, or until a Program that
// uses it runs. Arrays are immutable and cheap to copy, and threads may share them. An operation whose shapes or types
// are wrong throws InputError at once. A negative axis counts from the end.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/buffer.hpp"
#include "weft/caller.hpp"
#include "weft/dtype.hpp"
#include "weft/scalar.hpp"

namespace weft {

class Array;
class Operand;

namespace lazy {
struct Node;
struct Handles;
}  // namespace lazy

/// The length of an axis, or an offset along one. It may be known only when the program runs.
class Extent {
 public:
  template <std::integral T>
  Extent(T value) : value_(static_cast<std::int64_t>(value)) {}
  /// A length that an input sets when the program runs. Equal names are equal lengths.
  Extent(const std::string& name);
  Extent(const char* name) : Extent(std::string(name)) {}
  /// A length that depends on a parameter or on data: an integer array with no axes.
  explicit Extent(const Array& scalar);

  /// The value, if it is known already.
  std::optional<std::int64_t> known() const { return node_ ? std::nullopt : std::optional(value_); }

 private:
  friend lazy::Handles;
  std::int64_t value_ = 0;
  std::shared_ptr<const lazy::Node> node_;
};

Extent operator+(const Extent& a, const Extent& b);
Extent operator-(const Extent& a, const Extent& b);
Extent operator*(const Extent& a, const Extent& b);
/// Rounds down.
Extent operator/(const Extent& a, const Extent& b);
Extent operator-(const Extent& a);
Extent minimum(const Extent& a, const Extent& b);
Extent maximum(const Extent& a, const Extent& b);

/// Outermost axis first; at most 8 axes.
using Shape = std::vector<Extent>;

class Array {
 public:
  /// A C++ number is weakly typed, as a Python number is in NumPy 2: `x + 1.5` keeps a float32 x float32.
  template <Number T>
  Array(T value) : Array(Scalar(value)) {}
  template <ComplexNumber T>
  Array(const T& value) : Array(from_parts(value.real(), value.imag())) {}
  explicit Array(Scalar value);
  /// An int64 that takes the type of a float it meets.
  Array(const Extent& extent);

  DType dtype() const;
  const Shape& shape() const;
  int rank() const { return static_cast<int>(shape().size()); }
  Extent extent(int axis) const;
  /// The number of elements.
  Extent size() const;

  /// `take(*this, indices, 0)`.
  Array operator[](const Operand& indices) const;

 private:
  friend lazy::Handles;
  explicit Array(std::shared_ptr<const lazy::Node> node) : node_(std::move(node)) {}
  static Array from_parts(double real, double imaginary);
  std::shared_ptr<const lazy::Node> node_;
};

/// An array as an operation takes it: with its Caller, which an operator could not have as a default argument.
class Operand : public Array {
 public:
  template <std::convertible_to<Array> T>
  Operand(const T& value, std::source_location location = WEFT_CALLER) : Array(as_array(value)), caller_(location) {}

 private:
  static Array as_array(Array value) { return value; }
  Caller caller_;
};

/// An input port of a Program. Each extent is a number, which is compiled in, or a name, which is not.
Array input(std::string name, DType type, Shape shape, const Caller& caller = {});

/// A number that each run of a Program may set without a new compile. It has the type of its default.
Array parameter(std::string name, Scalar default_value);

/// The buffer's elements. `eval` reads them in place; a Program keeps a copy.
Array array(Buffer elements);

/// A vector that holds a copy of the elements.
template <ElementRange R>
Array array(const R& elements) {
  return array(Buffer::copy_of(elements));
}

template <Element T>
Array array(std::initializer_list<T> elements) {
  return array(Buffer::copy_of(elements));
}

Array full(const Shape& shape, const Operand& value, DType type);
Array zeros(const Shape& shape, DType type, const Caller& caller = {});

/// 0, 1, ... count - 1.
Array iota(const Extent& count, DType type = DType::int64, const Caller& caller = {});

/// Each element's position along one axis of the shape.
Array coordinate(const Shape& shape, int axis, DType type = DType::int64, const Caller& caller = {});

}  // namespace weft
