// Operations that move elements about. As a rule they cost no pass through memory.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "weft/array.hpp"
#include "weft/edge.hpp"

namespace weft {

/// Python's `start:stop:step` along one axis. Give `{}` for an open end.
Array slice(const Operand& x, int axis, const std::optional<Extent>& start, const std::optional<Extent>& stop,
            std::int64_t step = 1);
Array flip(const Operand& x, int axis);

/// One extent may be -1, for whatever is left.
Array reshape(const Operand& x, const Shape& shape);
Array flatten(const Operand& x);
/// A view of a vector as other libraries lay out matrices: element (i, j, ...) is number
/// `offset + i * strides[0] + j * strides[1] + ...`. Strides count elements, and may be 0 or negative. A view that
/// reaches outside the vector is an error.
Array strided(const Operand& vector, const Shape& shape, const std::vector<Extent>& strides, const Extent& offset = 0);

/// Adds an axis of extent 1, which becomes axis number `axis`.
Array expand_dims(const Operand& x, int axis);
Array broadcast_to(const Operand& x, const Shape& shape);

/// Axis k of the result is axis `order[k]` of x. With no order, the axes are reversed.
Array transpose(const Operand& x, std::vector<int> order = {});

/// Joins arrays along a new axis. They are broadcast to one shape first.
Array stack(const std::vector<Array>& parts, int axis = 0, const Caller& caller = {});
/// Joins arrays along an axis that they have.
Array concatenate(const std::vector<Array>& parts, int axis = 0, const Caller& caller = {});

/// Replaces one axis by the axes of `indices`. A negative index counts from the end.
/// An index out of range is an error that names it. With a rule, which spares the check, that applies to both instead.
Array take(const Operand& x, const Array& indices, int axis = 0, std::optional<Edge> edge = {});

/// NumPy's `x[i, j, ...]`: the index arrays are broadcast together and stand for the leading axes.
Array gather(const Operand& x, const std::vector<Array>& indices, std::optional<Edge> edge = {});

/// The positions in the flattened array at which it is not zero. Their number is known only in the run.
Array nonzero(const Operand& condition);
/// The rows of x beside which the vector `keep` is true.
Array compact(const Operand& x, const Array& keep);

/// A copy of x in which `values` replaces the window that begins at `start`, which has a position for each axis. Values
/// with fewer axes stand for the last ones, so one number replaces one element. `steps` spreads the window out, or
/// turns it round. A window out of range is an error. If nothing else needs x afterwards, the work is done in place.
Array update(const Operand& x, const std::vector<Extent>& start, const Array& values,
             const std::vector<std::int64_t>& steps = {});
/// The same for NumPy's `x[i, j, ...] = values`, with indices as in `gather`. Of equal indices, the last wins.
Array update_at(const Operand& x, const std::vector<Array>& indices, const Array& values);

/// The vector `base` with each value added at the index beside it, or taken into the minimum or maximum there.
/// Indices are as in `take`, and are broadcast with the values: `scatter_add(zeros(...), bins, 1)` is a histogram.
Array scatter_add(const Operand& base, const Array& indices, const Array& values);
Array scatter_min(const Operand& base, const Array& indices, const Array& values);
Array scatter_max(const Operand& base, const Array& indices, const Array& values);

}  // namespace weft
