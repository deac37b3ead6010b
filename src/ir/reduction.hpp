// Reductions as scalar code.
#pragma once

#include "ir/program.hpp"

namespace weft::ir {

/// The value that leaves every other unchanged. For argmin and argmax, that of min and max.
Bits identity_of(Reduction kind, DType type);

/// The operation that joins two partial results. For argmin and argmax, that of min and max.
Op operation_of(Reduction kind);

/// One element of the reduction as a sequential loop, in terms of the result's index.
/// A float sum of products uses `fma`, and one that may be long adds its blocks in float64.
Expr reduction_as_loop(Program& program, const Reduce& reduce);

}  // namespace weft::ir
