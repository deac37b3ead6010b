#include "weft/linalg.hpp"

#include <map>

#include "base/errors.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/promote.hpp"
#include "frontends/array/shapes.hpp"
#include "ir/factorisation.hpp"
#include "weft/checks.hpp"
#include "weft/elementwise.hpp"
#include "weft/views.hpp"

namespace weft {
namespace {

using ir::Factorisation;

// The letters of the two operands and of the result.
std::array<std::string_view, 3> parse_subscripts(std::string_view text) {
  const std::size_t comma = text.find(',');
  const std::size_t arrow = text.find("->");
  if (arrow == std::string_view::npos || comma > arrow) refuse("contract: '{}' is not of the form 'ij,jk->ik'", text);
  return {text.substr(0, comma), text.substr(comma + 1, arrow - comma - 1), text.substr(arrow + 2)};
}

Array expect_square(std::string_view operation, const Array& a) {
  if (a.rank() < 2) refuse("{}: the shape {} is not that of a matrix", operation, lazy::describe(a.shape()));
  return require(a, Array(a.extent(-2)) == a.extent(-1),
                 fmt::format("{}: a matrix of {{}} by {{}} is not square", operation), {a.extent(-2), a.extent(-1)});
}

// `failure` is the error where LAPACK reports one. With none, its report is ignored.
std::vector<Array> factors(Factorisation kind, const Array& a, std::string_view failure = {}) {
  const std::string_view operation = name_of(kind);
  if (a.rank() < 2) refuse("{}: the shape {} is not that of a matrix", operation, lazy::describe(a.shape()));
  const bool has_parts = is_complex(a.dtype());
  const Shape leading(a.shape().begin(), a.shape().end() - 2);
  const Extent batch = lazy::product_of(leading);
  const Extent m = a.extent(-2);
  const Extent n = a.extent(-1);
  const Array stacked = reshape(cast(a, has_parts ? DType::complex128 : DType::float64), {batch, m, n});
  const lazy::Collective factorising{[kind](auto arrays, auto) { return ir::Factorise{kind, arrays[0]}; }};
  const Array node = lazy::make(
      operation,
      {factorising, DType::float64, {}, {has_parts ? lazy::interleaved(stacked) : expand_dims(stacked, -1)}});

  // In the IR a result's extents are other expressions. Copying it gives it these.
  const auto result = [&](std::size_t which, const Shape& shape) {
    const lazy::Formula copy{[](lazy::ElementContext& at) { return at.read(0, at.index()); }};
    const Array given = lazy::make(operation, {lazy::Projection{which}, DType::float64, shape, {node}});
    return lazy::make(operation, {copy, DType::float64, shape, {given}});
  };
  const auto extents = ir::factor_extents<Extent>(kind, m, n, lazy::surely_equal(m, n) ? m : minimum(m, n), n - m);
  const Array succeeds = result(extents.size(), {batch, 1, 1, 1}) == 0;
  std::vector<Array> results;
  for (const auto& [rows, columns] : extents) {
    const bool is_pair = rows && has_parts;
    const Array stored = result(results.size(), {batch, rows.value_or(1), columns, is_pair ? 2 : 1});
    Shape shape = leading;
    if (rows) shape.push_back(*rows);
    shape.push_back(columns);
    const Array factor = reshape(is_pair ? lazy::from_interleaved(stored) : stored, shape);
    results.push_back(failure.empty() ? factor : require(factor, succeeds, fmt::format("{}: {}", operation, failure)));
  }
  return results;
}

constexpr std::string_view no_convergence = "the iteration did not converge";

}  // namespace

Array contract(std::string_view subscripts, const Operand& a, const Operand& b) {
  const auto letters = parse_subscripts(subscripts);
  const DType type = lazy::common_type(std::array<Array, 2>{a, b});
  if (type == DType::boolean) refuse("contract is not defined on bool");
  std::array operands{cast(a, type), cast(b, type)};
  lazy::ShapeRules rules("contract");
  std::map<char, Shape> extents;
  std::string order(letters[2]);
  std::array<std::vector<int>, 2> labels;
  for (const std::size_t side : {0, 1}) {
    if (std::ssize(letters.at(side)) != operands.at(side).rank())
      refuse("contract: '{}' does not suit the shape {}", letters.at(side), lazy::describe(operands.at(side).shape()));
    for (int axis = 0; const char letter : letters.at(side)) {
      extents[letter] = rules.broadcast(extents[letter], Shape{operands.at(side).extent(axis++)});
      if (order.find(letter) == std::string::npos) order += letter;
      labels.at(side).push_back(static_cast<int>(order.find(letter)));
    }
  }
  Shape shape;
  for (const char letter : letters[2]) {
    if (!extents.contains(letter) || order.find(letter) != shape.size())
      refuse("contract: the result's '{}' must be there once, and be an operand's", letter);
    shape.push_back(extents.at(letter)[0]);
  }
  // Axes of one label get the very same extent, once the checks have found them equal.
  const lazy::Formula copy{[](lazy::ElementContext& at) { return at.read(0, at.index()); }};
  for (const std::size_t side : {0, 1}) {
    Shape own = operands.at(side).shape();
    for (std::size_t axis = 0; axis < own.size(); ++axis) {
      if (own[axis].known() != 1) own[axis] = extents.at(letters.at(side)[axis])[0];
    }
    operands.at(side) = lazy::make_by_parts("contract", {copy, type, own, {operands.at(side)}, {}, rules.checks()});
  }
  const lazy::Collective contracting{
      [labels](auto arrays, auto) { return ir::Contract{{arrays[0], arrays[1]}, labels}; }};
  return lazy::bilinear(operands[0], operands[1], [&](const Array& left, const Array& right) {
    return lazy::make("contract", {contracting, left.dtype(), shape, {left, right}});
  });
}

Array solve(const Operand& a, const Operand& b) {
  const Array both = concatenate({expect_square("solve", a), b}, -1);
  return broadcast_to(factors(Factorisation::solve, both, "the matrix is singular")[0], b.shape());
}

Array cholesky(const Operand& a) {
  return factors(Factorisation::cholesky, expect_square("cholesky", a), "the matrix is not positive definite")[0];
}

std::array<Array, 2> lu(const Operand& a) {
  const std::vector<Array> parts = factors(Factorisation::lu, a);
  return {parts[0], cast(parts[1], DType::int64)};
}

std::array<Array, 2> qr(const Operand& a) {
  const std::vector<Array> parts = factors(Factorisation::qr, a);
  return {parts[0], parts[1]};
}

std::array<Array, 2> eigh(const Operand& a) {
  const std::vector<Array> parts = factors(Factorisation::eigh, expect_square("eigh", a), no_convergence);
  return {parts[0], parts[1]};
}

Array eigvalsh(const Operand& a) {
  return factors(Factorisation::eigenvalues, expect_square("eigenvalues", a), no_convergence)[0];
}

std::array<Array, 3> svd(const Operand& a, bool is_full) {
  const std::vector<Array> parts = factors(is_full ? Factorisation::full_svd : Factorisation::svd, a, no_convergence);
  return {parts[0], parts[1], parts[2]};
}

Array singular_values(const Operand& a) { return factors(Factorisation::singular_values, a, no_convergence)[0]; }

}  // namespace weft
