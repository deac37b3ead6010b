// A complex array is a Pair of real ones, so the IR and the devices never see a complex type.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "frontends/array/node.hpp"

namespace weft::lazy {

/// Makes a complex array from two float arrays of one type.
Array pair(Array real, Array imaginary);

/// Between a complex array and a real one with a last axis of 2. Going there and back gives the same node.
Array from_interleaved(const Array& parts);
Array interleaved(const Array& z);

/// `make` for an operation that treats the real and the imaginary parts alike, such as a view or a sum.
Array make_by_parts(std::string_view operation, Description description);

/// Extends a bilinear operation on real arrays, such as a convolution, to complex arrays.
Array bilinear(const Array& a, const Array& b, const std::function<Array(const Array&, const Array&)>& product);

/// `elementwise` where the operands have been converted to a complex type.
Array complex_elementwise(std::string_view operation, ir::Op op, const std::vector<Array>& operands);

/// The arrays with each complex one replaced by its two parts.
std::vector<Array> split(const std::vector<Array>& arrays);
/// The inverse of `split(models)`.
std::vector<Array> rejoin(const std::vector<Array>& parts, const std::vector<Array>& models);

}  // namespace weft::lazy
