// Index arithmetic, multiplied out.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ir/graph.hpp"

namespace weft::opencl_c {

/// A sum of products of int64 expressions. Whatever has a large coefficient is left whole, as one factor, since it may
/// be meant to wrap.
class Polynomial {
 public:
  using Factors = std::vector<ir::Expr>;  // Descending. None for the constant.

  Polynomial(std::int64_t constant = 0) { add(Factors(), constant); }
  Polynomial(const ir::Graph& graph, ir::Expr expr);

  const std::map<Factors, std::int64_t>& terms() const { return terms_; }
  std::optional<std::int64_t> as_constant() const;
  ir::Expr as_expr(ir::Graph& graph) const;

  friend Polynomial operator+(Polynomial a, const Polynomial& b) { return a.add(b, 1); }
  friend Polynomial operator-(Polynomial a, const Polynomial& b) { return a.add(b, -1); }
  friend Polynomial operator*(const Polynomial& a, std::int64_t factor) { return Polynomial().add(a, factor); }
  bool operator==(const Polynomial&) const = default;

  /// The terms that have the divisor as a factor, without it, and the rest. Of a constant divisor, the rest gets only
  /// the remainder of the constant term.
  std::pair<Polynomial, Polynomial> divided(const ir::Graph& graph, ir::Expr divisor) const;

 private:
  Polynomial(const ir::Graph& graph, ir::Expr expr, int& budget);
  void add(const Factors& factors, std::int64_t coefficient);
  Polynomial& add(const Polynomial& other, std::int64_t factor);

  std::map<Factors, std::int64_t> terms_;
};

}  // namespace weft::opencl_c
