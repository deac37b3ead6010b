// What is known of integers at a place in a body. It spares the checks of reads, and lets stencils be seen as such.
#pragma once

#include <vector>

#include "frontends/opencl_c/polynomial.hpp"

namespace weft::opencl_c {

class Facts {
 public:
  void add_not_negative(const Polynomial& value) { known_.push_back(value); }
  /// Takes in what it can of a condition's being true, or false.
  void learn(ir::Graph& graph, ir::Expr condition, bool holds);
  /// Keeps what the other knows too.
  void meet(const Facts& other);

  /// False means nothing.
  bool is_not_negative(ir::Graph& graph, const Polynomial& value) const;
  bool is_within(ir::Graph& graph, const Polynomial& position, ir::Expr extent) const {
    return is_not_negative(graph, position) && is_not_negative(graph, Polynomial(graph, extent) - position - 1);
  }

 private:
  struct Prover;

  std::vector<Polynomial> known_;
};

}  // namespace weft::opencl_c
