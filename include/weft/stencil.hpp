// Operations that read an element's neighbours.
#pragma once

#include <cstdint>
#include <optional>

#include "weft/array.hpp"
#include "weft/edge.hpp"

namespace weft {

/// `result[i] = x[i - offset]` along the axis: a positive offset moves the contents forward.
Array shift(const Operand& x, const Extent& offset, int axis, Edge edge);

/// How weights are laid over an array.
struct Taps {
  /// The axis of x that the weights' first axis runs along; any further ones follow it.
  int axis = 0;
  Edge edge = Edge::clamp;
  /// The distance between neighbouring taps.
  std::int64_t dilation = 1;
  /// The weight that lies on the element itself. Left out, it is number K / 2 of K.
  std::optional<std::int64_t> centre;
};

/// `result[i] = sum over k of weights[k] * x[i + (k - centre) * dilation]`. The result has the shape of x.
Array correlate(const Operand& x, const Array& weights, const Taps& taps = {});

/// The same with the weights reflected: `weights[k] * x[i - (k - centre) * dilation]`.
Array convolve(const Operand& x, const Array& weights, const Taps& taps = {});

}  // namespace weft
