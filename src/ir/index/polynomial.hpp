// Index arithmetic, multiplied out. All reasoning about positions starts from this form.
//
// A form always equals its expression modulo 2^64, as int64 arithmetic wraps. There is one rule for overflow: a part
// whose expansion would have a large coefficient is not expanded, and stays one opaque factor. So a hash that is meant
// to wrap is never taken apart, and the forms that remain can be reasoned about as ordinary integers.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ir/graph.hpp"

namespace weft::ir {

/// A sum of products of int64 expressions, each with a constant coefficient.
class Polynomial {
 public:
  using Factors = std::vector<Expr>;  // In descending order. Empty for the constant term.

  Polynomial(std::int64_t constant = 0) { add(Factors(), constant); }
  /// A product of more than `max_degree` factors also stays opaque.
  Polynomial(const Graph& graph, Expr expr, std::size_t max_degree = 3);

  const std::map<Factors, std::int64_t>& terms() const { return terms_; }
  std::optional<std::int64_t> as_constant() const;
  Expr as_expr(Graph& graph) const;

  friend Polynomial operator+(Polynomial a, const Polynomial& b) { return a.add(b, 1); }
  friend Polynomial operator-(Polynomial a, const Polynomial& b) { return a.add(b, -1); }
  friend Polynomial operator*(const Polynomial& a, std::int64_t factor) { return Polynomial().add(a, factor); }
  bool operator==(const Polynomial&) const = default;

  /// Returns a quotient and a remainder, such that this is `quotient * divisor + remainder`. The quotient takes the
  /// terms that the divisor divides. A constant divisor also splits the constant term, leaving a remainder >= 0.
  std::pair<Polynomial, Polynomial> divided(const Graph& graph, Expr divisor) const;

 private:
  Polynomial(const Graph& graph, Expr expr, std::size_t max_degree, int& budget);
  void add(const Factors& factors, std::int64_t coefficient);
  Polynomial& add(const Polynomial& other, std::int64_t factor);

  std::map<Factors, std::int64_t> terms_;
};

/// A Polynomial of degree 1, as a list.
struct LinearForm {
  struct Term {
    Expr expr;
    std::int64_t coefficient;
  };
  std::vector<Term> terms;
  std::int64_t constant = 0;
};

LinearForm linear_form(const Graph& graph, Expr expr);

}  // namespace weft::ir
