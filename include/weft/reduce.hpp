// Operations that remove axes. Their bits do not depend on the number of threads.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "weft/array.hpp"

namespace weft {

/// One axis, or several in braces. None stands for all.
class Axes {
 public:
  Axes() = default;
  Axes(int axis) : list_{axis} {}
  Axes(std::initializer_list<int> axes) : list_(axes) {}
  Axes(std::vector<int> axes) : list_(std::move(axes)) {}

  const std::vector<int>& list() const { return list_; }

 private:
  std::vector<int> list_;
};

/// Booleans and integers are added and multiplied in 64 bits.
Array sum(const Operand& x, const Axes& axes = {});
Array product(const Operand& x, const Axes& axes = {});
Array mean(const Operand& x, const Axes& axes = {});
Array all(const Operand& x, const Axes& axes = {});
Array any(const Operand& x, const Axes& axes = {});

/// NaN wins in these four, and an empty axis is an error.
Array min(const Operand& x, const Axes& axes = {});
Array max(const Operand& x, const Axes& axes = {});
/// The first such position; with no axis, in the flattened array.
Array argmin(const Operand& x, std::optional<int> axis = {});
Array argmax(const Operand& x, std::optional<int> axis = {});

/// Exact. An even count gives the mean of the middle two; a NaN or no elements give NaN.
Array median(const Operand& x, std::optional<int> axis = {});

/// Starts from `initial` and computes `carried = step(carried, row)` for each row of `rows`, in order.
///
/// Each element has a loop of its own, so the step may use `carried` only element by element, and must keep its shape
/// and type. With the row and with other arrays it may do anything but take a median or make an extent.
/// `step` is called once, to describe the loop.
Array fold(const Operand& rows, const Array& initial,
           const std::function<Array(const Array& carried, const Array& row)>& step);

/// The same with several carried arrays, which are broadcast to one shape, and with the row's position.
using FoldStep =
    std::function<std::vector<Array>(const std::vector<Array>& carried, const Array& row, const Array& position)>;
std::vector<Array> fold_many(const Operand& rows, const std::vector<Array>& initial, const FoldStep& step);

}  // namespace weft
