// Reasoning about shapes while an expression is built. What cannot be decided then becomes a check at run time.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/array.hpp"

namespace weft::lazy {

/// "[height, 3]", with "?" for an extent that is computed.
std::string describe(const Shape& shape);

/// The axis counted from 0. Throws where there is no such axis among `rank`.
std::size_t normalise_axis(std::string_view operation, int axis, int rank);

/// Whether the two are certainly equal. If false, they may still be equal at run time.
bool surely_equal(const Extent& a, const Extent& b);
bool surely_equal(const Shape& a, const Shape& b);

/// The same for arrays. It knows those that are the same elementwise arithmetic on the same arrays.
bool surely_same_elements(const Array& a, const Array& b);

Extent product_of(std::span<const Extent> extents);

/// A transpose that takes one axis to another place and keeps the order of the rest.
Array move_axis(const Array& x, std::size_t from, std::size_t to);

/// Collects the run-time checks that one operation's shapes need.
class ShapeRules {
 public:
  explicit ShapeRules(std::string_view operation) : operation_(operation) {}

  /// The common value of two extents that must be equal. `mismatch` says what is wrong if they are not.
  Extent unify(const Extent& a, const Extent& b, const std::string& mismatch);
  Shape broadcast(const Shape& a, const Shape& b);
  Shape broadcast(std::span<const Array> arrays);
  void expect_not_negative(const Shape& shape);
  void expect_not_empty(const Extent& extent, std::string_view message);

  std::vector<Array>& checks() { return checks_; }

 private:
  std::string_view operation_;
  std::vector<Array> checks_;
};

}  // namespace weft::lazy
