// The parts of indexing, for a front end whose arrays are views. It finds positions once, and then reads and writes at
// them with no further check.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "weft/array.hpp"

namespace weft::lazy {

/// The first position of Python's `start:stop:step` on an axis, and the number of positions.
std::pair<Extent, Extent> slice_range(const Extent& extent, const std::optional<Extent>& start,
                                      const std::optional<Extent>& stop, std::int64_t step);

/// One index counted from the front, with the check that it is in range.
Extent position_in(const Array& index, const Extent& extent, std::size_t axis);

/// Along its axis k, x is read at `start[k] + steps[k] * i`, where i is the position along axis `axes[k]` of the
/// result, or 0 if that is negative.
Array read_window(const Array& x, const Shape& shape, const std::vector<Extent>& start,
                  const std::vector<Extent>& steps, const std::vector<int>& axes);

/// As `update`, with values of the type and the rank of x.
Array write_window(const Array& x, const std::vector<Extent>& start, const Array& values,
                   const std::vector<std::int64_t>& steps, std::vector<Array> checks = {});

/// As `update_at`, with a vector of int64 positions that count in row-major order, and as many values of x's type.
Array write_at(const Array& x, const Array& positions, const Array& values, std::vector<Array> checks = {});

}  // namespace weft::lazy
