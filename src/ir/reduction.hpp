// The order of reductions and scans, and reductions as scalar code.
//
// Only sums and products of floats depend on their order. They are taken in float64, in a tree that the indices alone
// define. So any thread, range or device can compute a subtree, and the bits do not depend on who did.
//
// A Reduce
//   1. The removed elements are cut into leaves (see Leaves).
//   2. In a leaf, element k goes to lane k % lanes, and each lane is summed in order. The upper half of the lanes is
//      then added to the lower half, and so on until one is left.
//   3. The leaves' totals are joined pairwise along `Leaves::axis`: (0, 1), (2, 3), ..., then those totals likewise. An
//      odd one at the end moves up as it is. The same is then done along each removed axis before it, last first.
//
// A Scan
//   1. A segment is cut into leaves of `scan_leaf` elements, each of which is scanned from 0.
//   2. Where `is_innermost`, a leaf is scanned in groups of `scan_group` (a Hillis-Steele scan): each element adds
//      the one before it in the group, then the sum 2 before it, then the sum 4 before it, and last the total of the
//      earlier groups. Otherwise a leaf is scanned sequentially.
//   3. Each element then adds the total of all earlier leaves. That is the sum, largest first, of the fewest whole
//      subtrees of the pairwise tree that cover them.
#pragma once

#include <functional>

#include "ir/interpreter.hpp"
#include "ir/program.hpp"

namespace weft::ir {

constexpr std::int64_t row_lanes = 32;
constexpr std::int64_t row_leaf = 1024;
constexpr std::int64_t column_leaf = 256;
constexpr std::int64_t scan_leaf = 128;
constexpr std::int64_t scan_group = 8;

constexpr bool depends_on_order(Reduction kind, DType type) { return is_float(type) && kind <= Reduction::product; }

/// Whether every axis from `end_axis` on has the constant extent 1, so that the axis before runs along memory.
bool is_innermost(const Graph& graph, const Shape& shape, int end_axis);

/// The first removed axis whose extent is not the constant 1, or else the last. A range of it can be a subtree.
int outermost_axis(const Program& program, const Reduce& reduce);

/// A leaf is `length` consecutive indices of `axis`, with all of the removed axes after it. Innermost axes have
/// `row_lanes` lanes and up to `row_leaf` elements in a leaf; others have one lane and up to `column_leaf`.
struct Leaves {
  int axis;             // The last removed axis that does not fit in one leaf whole, or else the outermost.
  std::int64_t group;   // The elements for each index of that axis.
  std::int64_t length;  // The greatest power of two that fits.
  std::int64_t lanes;
};
/// `extents` are the source's.
Leaves leaves_of(const Program& program, const Reduce& reduce, const Point& extents);

/// Joins two partial results, as a Reduce does.
Bits join(Reduction kind, DType type, Bits a, Bits b);

/// The value that leaves every other unchanged. For argmin and argmax, that of min and max.
Bits identity_of(Reduction kind, DType type);

/// The operation that joins two partial results. For argmin and argmax, that of min and max.
Op operation_of(Reduction kind);

/// One element of the reduction as a sequential loop, in terms of the result's index.
/// A float sum of products uses `fma`, and one that may be long adds its blocks in float64.
Expr reduction_as_loop(Program& program, const Reduce& reduce);

using Term = std::function<Expr(Expr position)>;
/// The same for a sum of `count` terms.
Expr sum_as_loop(Graph& graph, DType type, Expr count, const Term& term);

}  // namespace weft::ir
