// Integer expressions as sums of terms.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/graph.hpp"

namespace weft::compiler {

/// The sum of `coefficient * expr` over the terms, plus a constant, modulo 2^64.
struct LinearForm {
  struct Term {
    ir::Expr expr;
    std::int64_t coefficient;
  };
  std::vector<Term> terms;
  std::int64_t constant = 0;
};

/// Takes an int64 expression apart through its sums and constant multiples, as far as a fixed effort goes.
LinearForm linear_form(const ir::Graph& graph, ir::Expr expr);

}  // namespace weft::compiler
