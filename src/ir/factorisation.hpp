// The arrays of a Factorise.
//
// All are float64, of shape [batch, rows, columns, parts], where `parts` is 2 for complex numbers and 1 for real ones.
// For a source of m rows and n columns, and with k the lesser, the results are:
//
//   lu                L and U in one [m, n], and for each of k rows the one that it was swapped with
//   solve             X [m, n - m], where the source is [A | B] and A X = B
//   cholesky          L [m, m], from the source's lower triangle
//   qr                Q [m, k], and R [k, n]
//   eigh              the m eigenvalues in ascending order, and the eigenvectors as columns, from the lower triangle
//   svd               U [m, k], the k singular values in descending order, and V* [k, n]
//   full_svd          the same with U [m, m] and V* [n, n]
//   eigenvalues, singular_values      those alone
//
// A list of values is one real row. The last result is one number for each matrix, which is 0 on success.
#pragma once

#include "ir/program.hpp"

namespace weft::ir {

std::string_view name_of(Factorisation kind);
std::optional<Factorisation> parse_factorisation(std::string_view name);

/// The source must have four axes.
std::vector<ArrayType> factors_of(Graph& graph, Factorisation kind, const Shape& source);

/// The rows and columns of each result but the last. A list of values has no rows.
template <class Size>
std::vector<std::pair<std::optional<Size>, Size>> factor_extents(Factorisation kind, Size m, Size n, Size k,
                                                                 Size n_less_m) {
  switch (kind) {
    case Factorisation::lu: return {{m, n}, {std::nullopt, k}};
    case Factorisation::solve: return {{m, n_less_m}};
    case Factorisation::cholesky: return {{m, m}};
    case Factorisation::qr: return {{m, k}, {k, n}};
    case Factorisation::eigh: return {{std::nullopt, m}, {m, m}};
    case Factorisation::eigenvalues: return {{std::nullopt, m}};
    case Factorisation::svd: return {{m, k}, {std::nullopt, k}, {k, n}};
    case Factorisation::full_svd: return {{m, m}, {std::nullopt, k}, {n, n}};
    default: return {{std::nullopt, k}};
  }
}

}  // namespace weft::ir
