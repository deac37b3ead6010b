// Linear algebra. Unlike the rest of the language, these promise a small error rather than certain bits.
#pragma once

#include <array>
#include <string_view>

#include "weft/array.hpp"

namespace weft {

/// Sums of products in Einstein's notation, with a letter for each axis: "ij,jk->ik" is a product of matrices. Axes of
/// extent 1 broadcast. For a product with few results, such as that of two vectors, `sum(a * b)` is faster.
Array contract(std::string_view subscripts, const Operand& a, const Operand& b);

// The rest take a matrix, or a stack of them along the leading axes, and run in LAPACK on the host. They compute in
// float64 or complex128, and give those types.

/// X such that A X = B. Both have the same leading axes. A singular A is an error.
Array solve(const Operand& a, const Operand& b);
/// The lower triangular L such that L L* = A. It reads A's lower triangle, and A must be positive definite.
Array cholesky(const Operand& a);
/// L and U in one matrix, without L's diagonal of ones; and for each row, in order, the one that it was swapped with.
std::array<Array, 2> lu(const Operand& a);
/// Q and R, in the reduced form.
std::array<Array, 2> qr(const Operand& a);
/// A Hermitian matrix's eigenvalues in ascending order, and its eigenvectors as columns. It reads the lower triangle.
std::array<Array, 2> eigh(const Operand& a);
Array eigvalsh(const Operand& a);
/// U, the singular values in descending order, and V*. With `is_full`, U and V* are square.
std::array<Array, 3> svd(const Operand& a, bool is_full = false);
Array singular_values(const Operand& a);

}  // namespace weft
