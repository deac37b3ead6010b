// The adjoints of arrays, as reverse mode collects them in one region.
#pragma once

#include <map>

#include "autodiff/builder.hpp"

namespace weft::autodiff {

/// Values for the elements `start + step * i`.
struct Window {
  ArrayId values;
  Position start;
  std::vector<std::int64_t> step;
};

class Adjoints {
 public:
  explicit Adjoints(Builder& builder) : builder_(builder) {}

  /// A term for every element, by the array's own index. Such terms fuse.
  void add(ArrayId array, const Term& term) { sums_[array].terms.push_back(term); }
  void add(ArrayId array, ArrayId adjoint);
  /// It is added in place, so that reading one element in a loop does not cost a pass over all.
  void add(ArrayId array, Window window) { sums_[array].windows.push_back(std::move(window)); }

  /// Defines the sum so far, and forgets it. There is none if it is 0.
  std::optional<ArrayId> take(ArrayId array);
  ArrayId take_or_zeros(ArrayId array);
  bool has(ArrayId array) const { return sums_.contains(array); }

 private:
  struct Sum {
    std::vector<Term> terms;
    std::vector<Window> windows;
  };

  Builder& builder_;
  std::map<ArrayId, Sum> sums_;
};

/// Whether any of the sizes depends on a loop's index or on data.
bool has_computed_variable(const ir::Program& program, std::span<const Expr> sizes);

/// Whether a window of that shape and start is likely to be a small part of the array.
bool is_thin(const ir::Program& program, const Shape& window, std::span<const Expr> start, ArrayId array);

/// The element of the array that is at the present index of a window.
Term element_in_window(Builder& builder, ArrayId array, const Window& window);

}  // namespace weft::autodiff
