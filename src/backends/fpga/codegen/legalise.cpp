#include "backends/fpga/codegen/legalise.hpp"

#include <bit>

#include "ir/maths.hpp"
#include "ir/rewrite.hpp"

namespace weft::fpga {
namespace {

using ir::Bits;
using ir::Expr;
using ir::Op;

DType unsigned_like(DType type) {
  switch (size_of(type)) {
    case 1: return DType::uint8;
    case 2: return DType::uint16;
    case 4: return DType::uint32;
    default: return DType::uint64;
  }
}

class Legaliser {
 public:
  explicit Legaliser(ir::Graph& graph) : graph_(graph) {}

  std::optional<Expr> operator()(Expr old, std::span<const Expr> operands) {
    const ir::Node& node = graph_[old];
    if (node.op == Op::exp && node.type == DType::float64) return ir::expand_float64_exp(graph_, operands[0]);
    if (!ir::is_arithmetic(node.op) || !has_hardware(node)) return std::nullopt;
    const Expr a = operands.front();
    const Expr b = operands.back();
    switch (node.op) {
      case Op::cast: return cast(a, node.type);
      case Op::minimum:
      case Op::fmin: return choose(less(a, b), node.op == Op::minimum ? a : b, a, b);
      case Op::maximum:
      case Op::fmax: return choose(less(b, a), node.op == Op::maximum ? a : b, a, b);
      case Op::lt: return less(a, b);
      case Op::le: return is_float(type(a)) ? graph_.apply(Op::le, {a, b}) : graph_.apply(Op::bit_not, {less(b, a)});
      default: return is_float(node.type) ? on_floats(node.op, a, b) : on_integers(node.op, a, b);
    }
  }

 private:
  std::optional<Expr> on_floats(Op op, Expr a, Expr b) {
    const DType word = unsigned_like(type(a));
    const Bits sign = Bits{1} << (8 * size_of(word) - 1);
    const auto masked = [&](Op by, Expr x, Bits mask) {
      return graph_.apply(by, {graph_.make(Op::bitcast, word, 0, {x}), graph_.constant(word, mask)});
    };
    const auto as_float = [&](Expr bits) { return graph_.make(Op::bitcast, type(a), 0, {bits}); };
    switch (op) {
      case Op::neg: return as_float(masked(Op::bit_xor, a, sign));
      case Op::abs: return as_float(masked(Op::bit_and, a, sign - 1));
      case Op::copysign:
        return as_float(graph_.apply(Op::bit_or, {masked(Op::bit_and, a, sign - 1), masked(Op::bit_and, b, sign)}));
      case Op::rsqrt: return graph_.apply(Op::div, {like(a, 1), graph_.apply(Op::sqrt, {a})});
      default: return std::nullopt;
    }
  }

  std::optional<Expr> on_integers(Op op, Expr a, Expr b) {
    switch (op) {
      case Op::abs: return negated_if(is_negative(a), a);
      case Op::shl:
      case Op::shr: return shifts_all_out(op, b) ? std::optional(like(a, 0)) : std::nullopt;
      case Op::div:
      case Op::rem:
      case Op::floor_div:
      case Op::mod: return divide(op, a, b);
      default: return std::nullopt;
    }
  }

  std::optional<Expr> cast(Expr a, DType to) {
    if (to == DType::boolean) return graph_.apply(Op::ne, {a, like(a, 0)});
    if (type(a) == DType::boolean && is_float(to)) return graph_.select(a, graph_.number(to, 1), graph_.number(to, 0));
    return std::nullopt;
  }

  // Selects `a` where the condition holds or `other` is NaN, and `b` elsewhere.
  Expr choose(Expr condition, Expr other, Expr a, Expr b) {
    return graph_.select(graph_.apply(Op::bit_or, {condition, graph_.apply(Op::ne, {other, other})}), a, b);
  }

  // All four divisions come from one unsigned quotient, so those of the same operands share a divider.
  Expr divide(Op op, Expr a, Expr b) {
    const bool is_remainder = op == Op::rem || op == Op::mod;
    const bool floors = op == Op::floor_div || op == Op::mod || is_unsigned_integer(type(a));
    if (const auto shift = power_of_two(b); shift && floors) {
      return is_remainder ? graph_.apply(Op::bit_and, {a, graph_.sub(b, like(b, 1))})
                          : graph_.apply(Op::shr, {a, like(a, *shift)});
    }
    const DType word = unsigned_like(type(a));
    const Expr dividend = graph_.cast(negated_if(is_negative(a), a), word);
    const Expr divisor = graph_.cast(negated_if(is_negative(b), b), word);
    const auto shift = power_of_two(divisor);
    const Expr size =
        shift ? graph_.apply(Op::shr, {dividend, like(dividend, *shift)}) : graph_.apply(Op::div, {dividend, divisor});
    const Expr signs_differ = graph_.apply(Op::ne, {is_negative(a), is_negative(b)});
    const Expr quotient = negated_if(signs_differ, graph_.cast(size, type(a)));
    const Expr remainder = graph_.sub(a, graph_.mul(quotient, b));

    Expr result = is_remainder ? remainder : quotient;
    if (floors) {
      const Expr goes_down = graph_.apply(Op::bit_and, {signs_differ, graph_.apply(Op::ne, {remainder, like(a, 0)})});
      result = graph_.select(goes_down, graph_.add(result, is_remainder ? b : like(a, -1)), result);
    }
    return graph_.select(graph_.apply(Op::eq, {b, like(b, 0)}), like(a, 0), result);
  }

  bool shifts_all_out(Op op, Expr count) const {
    const bool keeps_sign = op == Op::shr && is_signed_integer(type(count));
    return !keeps_sign && graph_[count].op == Op::constant && graph_[count].payload >= 8 * size_of(type(count));
  }

  std::optional<int> power_of_two(Expr expr) const {
    const std::optional<std::int64_t> value = graph_.as_integer(expr);
    if (!value || *value <= 0 || !std::has_single_bit(static_cast<Bits>(*value))) return std::nullopt;
    return std::countr_zero(static_cast<Bits>(*value));
  }

  // Folds comparisons that are always false, which Verilator's lint would warn about.
  Expr less(Expr a, Expr b) {
    const auto is = [&](Expr expr, Bits value) { return expr == graph_.constant(type(expr), value); };
    if (is(b, ir::lowest(type(b))) || is(a, ir::highest(type(a)))) return graph_.constant(DType::boolean, 0);
    return graph_.apply(Op::lt, {a, b});
  }

  Expr is_negative(Expr a) { return less(a, like(a, 0)); }
  Expr negated_if(Expr condition, Expr a) { return graph_.select(condition, graph_.apply(Op::neg, {a}), a); }
  Expr like(Expr model, double value) { return graph_.number(type(model), value); }
  DType type(Expr expr) const { return graph_[expr].type; }

  ir::Graph& graph_;
};

}  // namespace

bool has_hardware(const ir::Node& node) { return node.op <= Op::fma && !(node.op == Op::rem && is_float(node.type)); }

std::vector<Expr> legalise(ir::Graph& graph, std::span<const Expr> values) {
  return ir::rewrite(graph, graph, values, Legaliser(graph));
}

}  // namespace weft::fpga
