#include "ir/factorisation.hpp"

#include <algorithm>

namespace weft::ir {
namespace {

constexpr std::array<std::string_view, 9> factorisation_names{
    "lu", "solve", "cholesky", "qr", "eigh", "eigenvalues", "svd", "full_svd", "singular_values"};

}  // namespace

std::string_view name_of(Factorisation kind) { return factorisation_names.at(slot(kind)); }

std::optional<Factorisation> parse_factorisation(std::string_view name) {
  const auto* found = std::ranges::find(factorisation_names, name);
  if (found == factorisation_names.end()) return std::nullopt;
  return static_cast<Factorisation>(found - factorisation_names.begin());
}

std::vector<ArrayType> factors_of(Graph& graph, Factorisation kind, const Shape& source) {
  const Expr one = graph.integer(1);
  const Expr m = source[1];
  const Expr n = source[2];
  std::vector<ArrayType> results;
  for (const auto& [rows, columns] : factor_extents(kind, m, n, graph.apply(Op::minimum, {m, n}), graph.sub(n, m)))
    results.push_back({DType::float64, {source[0], rows.value_or(one), columns, rows ? source[3] : one}});
  results.push_back({DType::float64, {source[0], one, one, one}});
  return results;
}

}  // namespace weft::ir
