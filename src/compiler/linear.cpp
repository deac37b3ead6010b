#include "compiler/linear.hpp"

#include <algorithm>

namespace weft::compiler {
namespace {

using ir::Op;

constexpr int max_nodes_opened = 128;

std::int64_t wrapping(Op op, std::int64_t a, std::int64_t b) {
  return ir::from_bits<std::int64_t>(ir::evaluate(op, DType::int64, ir::to_bits(a), ir::to_bits(b)));
}

void add_term(LinearForm& form, const LinearForm::Term& term) {
  const auto known = std::ranges::find(form.terms, term.expr, &LinearForm::Term::expr);
  if (known == form.terms.end()) {
    form.terms.push_back(term);
  } else {
    known->coefficient = wrapping(Op::add, known->coefficient, term.coefficient);
  }
}

}  // namespace

LinearForm linear_form(const ir::Graph& graph, ir::Expr expr) {
  LinearForm form;
  std::vector<LinearForm::Term> pending{{expr, 1}};
  for (int visited = 0; !pending.empty(); ++visited) {
    const auto [part, coefficient] = pending.back();
    pending.pop_back();
    const ir::Node& node = graph[part];
    const bool opens = visited < max_nodes_opened;
    const auto factor = node.op == Op::mul ? graph.as_integer(node.operands[1]) : std::nullopt;
    if (const auto value = graph.as_integer(part)) {
      form.constant = wrapping(Op::add, form.constant, wrapping(Op::mul, coefficient, *value));
    } else if (opens && (node.op == Op::add || node.op == Op::sub)) {
      pending.push_back({node.operands[1], wrapping(node.op, 0, coefficient)});
      pending.push_back({node.operands[0], coefficient});
    } else if (opens && (node.op == Op::neg || factor)) {
      pending.push_back({node.operands[0], wrapping(Op::mul, coefficient, factor.value_or(-1))});
    } else {
      add_term(form, {part, coefficient});
    }
  }
  std::erase_if(form.terms, [](const LinearForm::Term& term) { return term.coefficient == 0; });
  return form;
}

}  // namespace weft::compiler
