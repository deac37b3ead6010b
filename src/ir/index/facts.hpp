// The prover: what is known of integers at one place in a program, and what follows from it.
#pragma once

#include <vector>

#include "ir/index/polynomial.hpp"

namespace weft::ir {

class Facts {
 public:
  void add_not_negative(const Polynomial& value) { known_.push_back(value); }
  /// Adds the inequalities that follow from a condition's being true, or false.
  void learn(Graph& graph, Expr condition, bool holds);
  /// Keeps only the facts that both have, as where two branches join.
  void meet(const Facts& other);

  /// True if it can be proved. False does not mean that the value is negative.
  bool is_not_negative(Graph& graph, const Polynomial& value) const;
  bool is_within(Graph& graph, const Polynomial& position, Expr extent) const {
    return is_not_negative(graph, position) && is_not_negative(graph, Polynomial(graph, extent) - position - 1);
  }

 private:
  struct Prover;

  std::vector<Polynomial> known_;
};

}  // namespace weft::ir
