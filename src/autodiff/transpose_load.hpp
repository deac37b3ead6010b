// The transpose of a read: from the adjoint of each place that reads, to that of each element that is read.
//
// Where the positions are linear in the index, they are solved for it, and the transpose is a read again. So a
// broadcast becomes a sum, a slice or a reshape its inverse, and a stencil the mirrored stencil, with what its edge
// rule took from beyond the ends folded back in. Only positions that come from data, or cannot be solved, give a
// Scatter.
#pragma once

#include "autodiff/adjoints.hpp"

namespace weft::autodiff {

/// `load` is in a Map of that shape, and perhaps within loops whose counts are sizes. `adjoint` is an expression in the
/// same place, and is 0 where the arrays of that shape that it loads from are.
void transpose_load(Builder& builder, const Shape& shape, Expr load, const Term& adjoint, Adjoints& adjoints);

}  // namespace weft::autodiff
