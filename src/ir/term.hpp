// Expressions with operators, for writing functions as their formulas.
#pragma once

#include "ir/graph.hpp"
#include "ir/maths.hpp"

namespace weft::ir {

/// An IR expression or a plain number. In an operation, a plain number takes the type of the other operand.
class Term {
 public:
  Term(Graph& graph, Expr expr) : graph_(&graph), expr_(expr) {}
  Term(double number) : number_(number) {}

  Expr expr() const { return expr_; }
  DType type() const { return (*graph_)[expr_].type; }
  int bits() const { return 8 * static_cast<int>(size_of(type())); }
  Term as(DType to) const { return {*graph_, graph_->cast(expr_, to)}; }
  Term with_bits(DType to) const {
    return type() == to ? *this : Term(*graph_, graph_->make(Op::bitcast, to, 0, {expr_}));
  }
  Term exactly(Bits value) const { return {*graph_, graph_->constant(type(), convert(value, DType::uint64, type()))}; }
  Term lowest() const { return {*graph_, graph_->constant(type(), ir::lowest(type()))}; }
  Term highest() const { return {*graph_, graph_->constant(type(), ir::highest(type()))}; }

  /// At least one operand, apart from a select's condition, must be an expression.
  friend Term apply(Op op, std::initializer_list<Term> operands) {
    const Term* model = operands.end() - 1;
    while (model->graph_ == nullptr) --model;
    Graph& graph = *model->graph_;
    std::vector<Expr> exprs;
    for (const Term& each : operands)
      exprs.push_back(each.graph_ != nullptr ? each.expr_ : graph.number(model->type(), each.number_));
    const std::optional<Expr> expanded = expand(graph, op, exprs[0]);
    return {graph, expanded ? *expanded : graph.apply(op, exprs)};
  }

 private:
  Graph* graph_ = nullptr;
  Expr expr_{};
  double number_ = 0;
};

Term apply(Op op, std::initializer_list<Term> operands);

inline Term operator-(const Term& x) { return apply(Op::neg, {x}); }
inline Term operator~(const Term& x) { return apply(Op::bit_not, {x}); }
inline Term operator+(const Term& a, const Term& b) { return apply(Op::add, {a, b}); }
inline Term operator-(const Term& a, const Term& b) { return apply(Op::sub, {a, b}); }
inline Term operator*(const Term& a, const Term& b) { return apply(Op::mul, {a, b}); }
inline Term operator/(const Term& a, const Term& b) { return apply(Op::div, {a, b}); }
inline Term operator&(const Term& a, const Term& b) { return apply(Op::bit_and, {a, b}); }
inline Term operator|(const Term& a, const Term& b) { return apply(Op::bit_or, {a, b}); }
inline Term operator^(const Term& a, const Term& b) { return apply(Op::bit_xor, {a, b}); }
inline Term operator<<(const Term& a, const Term& b) { return apply(Op::shl, {a, b}); }
inline Term operator>>(const Term& a, const Term& b) { return apply(Op::shr, {a, b}); }
inline Term operator<(const Term& a, const Term& b) { return apply(Op::lt, {a, b}); }
inline Term operator>(const Term& a, const Term& b) { return b < a; }
inline Term operator<=(const Term& a, const Term& b) { return apply(Op::le, {a, b}); }
inline Term operator>=(const Term& a, const Term& b) { return b <= a; }
inline Term operator==(const Term& a, const Term& b) { return apply(Op::eq, {a, b}); }
inline Term operator!=(const Term& a, const Term& b) { return apply(Op::ne, {a, b}); }
inline Term where(const Term& condition, const Term& a, const Term& b) { return apply(Op::select, {condition, a, b}); }
inline Term abs(const Term& x) { return apply(Op::abs, {x}); }

}  // namespace weft::ir
