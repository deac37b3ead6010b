// An expression with its graph, so that the sequencer's code can be written with operators.
#pragma once

#include <variant>

#include "ir/graph.hpp"

namespace weft::fpga {

struct Value {
  ir::Graph* graph;
  ir::Expr expr;

  // NOLINTNEXTLINE(google-explicit-constructor)
  operator ir::Expr() const { return expr; }
  DType type() const { return (*graph)[expr].type; }
  Value as(DType to) const { return {graph, graph->cast(expr, to)}; }
  Value bits_as(DType to) const { return {graph, graph->make(ir::Op::bitcast, to, 0, {expr})}; }
  Value like(std::int64_t number) const { return Value{graph, graph->integer(number)}.as(type()); }
};

/// A second operand: an expression, or a number that takes the type of the first.
class Other {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Other(Value value) : held_(value.expr) {}
  Other(ir::Expr expr) : held_(expr) {}
  Other(std::int64_t number) : held_(number) {}
  // NOLINTEND(google-explicit-constructor)

  Value beside(Value first) const {
    const auto* expr = std::get_if<ir::Expr>(&held_);
    return expr != nullptr ? Value{first.graph, *expr} : first.like(std::get<std::int64_t>(held_));
  }

 private:
  std::variant<ir::Expr, std::int64_t> held_;
};

inline Value applied(ir::Op op, Value a, Other b) { return {a.graph, a.graph->apply(op, {a, b.beside(a)})}; }

inline Value operator+(Value a, Other b) { return applied(ir::Op::add, a, b); }
inline Value operator-(Value a, Other b) { return applied(ir::Op::sub, a, b); }
inline Value operator*(Value a, Other b) { return applied(ir::Op::mul, a, b); }
/// Of integers that are not negative.
inline Value operator/(Value a, Other b) {
  return applied(ir::Op::div, a.as(DType::uint64), b.beside(a).as(DType::uint64)).as(a.type());
}
inline Value operator&(Value a, Other b) { return applied(ir::Op::bit_and, a, b); }
inline Value operator|(Value a, Other b) { return applied(ir::Op::bit_or, a, b); }
inline Value operator^(Value a, Other b) { return applied(ir::Op::bit_xor, a, b); }
inline Value operator>>(Value a, Other b) { return applied(ir::Op::shr, a, b); }
inline Value operator<<(Value a, Other b) { return applied(ir::Op::shl, a, b); }
inline Value operator~(Value a) { return {a.graph, a.graph->apply(ir::Op::bit_not, {a})}; }
inline Value operator<(Value a, Other b) { return applied(ir::Op::lt, a, b); }
inline Value operator<=(Value a, Other b) { return applied(ir::Op::le, a, b); }
inline Value operator>(Value a, Other b) { return b.beside(a) < a; }
inline Value operator>=(Value a, Other b) { return b.beside(a) <= a; }

inline Value equal(Value a, Other b) { return applied(ir::Op::eq, a, b); }
inline Value unequal(Value a, Other b) { return applied(ir::Op::ne, a, b); }
inline Value lesser(Value a, Other b) { return applied(ir::Op::minimum, a, b); }
inline Value greater(Value a, Other b) { return applied(ir::Op::maximum, a, b); }
inline Value choice(Value condition, Value a, Other b) { return {a.graph, a.graph->select(condition, a, b.beside(a))}; }

}  // namespace weft::fpga
