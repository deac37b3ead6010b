// Operations without their usual checks, for a front end that has no need of them.
#pragma once

#include "weft/reduce.hpp"

namespace weft::lazy {

/// As `min` and `max`, but no elements give the greatest and the least value of the type.
Array min_or_identity(const Array& x, const Axes& axes);
Array max_or_identity(const Array& x, const Axes& axes);

/// As `scatter_add`, with a vector of int64 positions, and as many values of the base's type. Positions out of range
/// are ignored.
Array add_at(const Array& base, const Array& positions, const Array& values);

}  // namespace weft::lazy
