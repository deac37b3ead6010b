#include "ir/index/polynomial.hpp"

#include <algorithm>

namespace weft::ir {
namespace {

constexpr std::int64_t max_coefficient = 1 << 20;
constexpr std::int64_t max_constant = std::int64_t{1} << 48;
constexpr std::size_t max_terms = 32;

std::int64_t wrapped(std::uint64_t value) { return static_cast<std::int64_t>(value); }

}  // namespace

Polynomial::Polynomial(const Graph& graph, Expr expr, std::size_t max_degree) {
  int budget = 200;
  *this = Polynomial(graph, expr, max_degree, budget);
}

Polynomial::Polynomial(const Graph& graph, Expr expr, std::size_t max_degree, int& budget) {
  const Node& node = graph[expr];
  const bool opens =
      --budget > 0 && (node.op == Op::add || node.op == Op::sub || node.op == Op::mul || node.op == Op::neg);
  if (const std::optional<std::int64_t> value = graph.as_integer(expr)) {
    add(Factors(), *value);
  } else if (opens) {
    const Polynomial first = node.op == Op::neg ? 0 : Polynomial(graph, node.operands[0], max_degree, budget);
    const Polynomial last(graph, node.operands.back(), max_degree, budget);
    if (node.op != Op::mul) add(first, 1).add(last, node.op == Op::add ? 1 : -1);
    for (const auto& [factors, coefficient] : node.op == Op::mul ? first.terms_ : Polynomial().terms_) {
      for (const auto& [others, multiplier] : last.terms_) {
        Factors product;
        std::ranges::merge(factors, others, std::back_inserter(product), std::greater());
        add(product, wrapped(to_bits(coefficient) * multiplier));
      }
    }
  }
  const auto is_large = [&](const auto& term) {
    const std::int64_t limit = term.first.empty() ? max_constant : max_coefficient;
    return term.second > limit || term.second < -limit || term.first.size() > max_degree;
  };
  if ((!opens && node.op != Op::constant) || terms_.size() > max_terms || std::ranges::any_of(terms_, is_large))
    terms_ = {{{expr}, 1}};
}

void Polynomial::add(const Factors& factors, std::int64_t coefficient) {
  std::int64_t& own = terms_[factors];
  own = wrapped(to_bits(own) + coefficient);
  if (own == 0) terms_.erase(factors);
}

Polynomial& Polynomial::add(const Polynomial& other, std::int64_t factor) {
  for (const auto& [factors, coefficient] : other.terms_) add(factors, wrapped(to_bits(coefficient) * factor));
  return *this;
}

std::optional<std::int64_t> Polynomial::as_constant() const {
  if (terms_.empty()) return 0;
  return terms_.rbegin()->first.empty() ? std::optional(terms_.rbegin()->second) : std::nullopt;
}

Expr Polynomial::as_expr(Graph& graph) const {
  Expr sum = graph.integer(0);
  for (const auto& [factors, coefficient] : terms_) {
    Expr product = graph.integer(1);
    for (const Expr factor : factors) product = graph.mul(product, factor);
    sum = graph.add(sum, graph.mul(product, graph.integer(coefficient)));
  }
  return sum;
}

std::pair<Polynomial, Polynomial> Polynomial::divided(const Graph& graph, Expr divisor) const {
  const std::int64_t known = graph.as_integer(divisor).value_or(0);
  Polynomial quotient;
  Polynomial rest;
  for (auto [factors, coefficient] : std::vector<std::pair<Factors, std::int64_t>>(terms_.begin(), terms_.end())) {
    const auto found = std::ranges::find(factors, divisor);
    if (known > 0 && (factors.empty() || coefficient % known == 0)) {
      const std::int64_t remainder = (coefficient % known + known) % known;
      quotient.add(factors, (coefficient - remainder) / known);
      rest.add(factors, remainder);
    } else if (found != factors.end()) {
      factors.erase(found);
      quotient.add(factors, coefficient);
    } else {
      rest.add(factors, coefficient);
    }
  }
  return {quotient, rest};
}

LinearForm linear_form(const Graph& graph, Expr expr) {
  LinearForm form;
  const Polynomial polynomial(graph, expr, 1);
  for (const auto& [factors, coefficient] : polynomial.terms()) {
    if (factors.empty()) {
      form.constant = coefficient;
    } else {
      form.terms.push_back({factors[0], coefficient});
    }
  }
  return form;
}

}  // namespace weft::ir
