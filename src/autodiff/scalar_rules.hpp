// The derivatives of the scalar operations. A product of numbers commutes, so one table serves both modes.
#pragma once

#include "autodiff/builder.hpp"

namespace weft::autodiff {

/// Whether the node's value has a slope by that operand, if both are active.
inline bool passes_derivative(const ir::Node& node, std::size_t operand) {
  return (node.op != Op::copysign || operand == 0) && (node.op != Op::select || operand > 0);
}

/// `seed` times the derivative of an arithmetic node by one of its operands. `operands` and `value` stand for the
/// node's own. For a cast, the caller converts the result. A seed of 0 gives 0 even where the derivative is not finite,
/// so what a `where` or a slice leaves out cannot spoil the rest.
///
/// Where the two sides of a kink differ, as in `abs` at 0, it is their mean.
Term chain_rule(Builder& builder, const ir::Node& node, std::span<const Expr> operands, const Term& value,
                std::size_t operand, const Term& seed);

/// The product, which is 0 wherever `a` is.
Term zero_or_product(const Term& a, const Term& b);

}  // namespace weft::autodiff
