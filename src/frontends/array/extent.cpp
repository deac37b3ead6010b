// Arithmetic on extents: at once where both are known, and otherwise as int64 arrays without axes.
#include "base/errors.hpp"
#include "frontends/array/node.hpp"
#include "frontends/array/promote.hpp"
#include "frontends/array/shapes.hpp"
#include "weft/elementwise.hpp"

namespace weft {
namespace {

Array operand_from(const Extent& extent) {
  const std::optional<std::int64_t> known = extent.known();
  return known ? Array(*known) : lazy::Handles::wrap(lazy::Handles::pointer(extent));
}

// An extent as an array is such a cast. Seeing through it keeps the extent the same when it comes back.
bool is_same_integer(const lazy::Node& node) {
  const auto* const elementwise = std::get_if<lazy::Elementwise>(&node.kind);
  return elementwise != nullptr && elementwise->op == ir::Op::cast && node.checks.empty() && node.weak &&
         node.type == DType::int64 && node.operands[0].dtype() == DType::int64;
}

Extent combine(ir::Op op, const Extent& a, const Extent& b) {
  const std::optional<std::int64_t> x = a.known();
  const std::optional<std::int64_t> y = b.known();
  if (!x || !y) return Extent(lazy::elementwise("extent", op, DType::int64, {operand_from(a), operand_from(b)}));
  std::int64_t exact = 0;
  const bool overflows = (op == ir::Op::add && __builtin_add_overflow(*x, *y, &exact)) ||
                         (op == ir::Op::sub && __builtin_sub_overflow(*x, *y, &exact)) ||
                         (op == ir::Op::mul && __builtin_mul_overflow(*x, *y, &exact));
  if (overflows) refuse("an extent made from {} and {} does not fit in 64 bits", *x, *y);
  return ir::from_bits<std::int64_t>(ir::evaluate(op, DType::int64, ir::to_bits(*x), ir::to_bits(*y)));
}

}  // namespace

Extent::Extent(const std::string& name) {
  if (name.empty()) refuse("an extent's name is empty");
  node_ = lazy::Handles::pointer(lazy::make("extent", {lazy::NamedSize{name}, DType::int64}));
}

Extent::Extent(const Array& scalar) {
  if (scalar.rank() != 0 || !is_integer(scalar.dtype())) {
    refuse("an extent is one integer, not {}{}", name_of(scalar.dtype()), lazy::describe(scalar.shape()));
  }
  const lazy::Node& node = lazy::node_of(scalar);
  if (node.is_in_fold()) refuse("an extent cannot depend on the row of a fold");
  if (const auto* size = std::get_if<lazy::KnownSize>(&node.kind)) {
    value_ = size->value;
  } else if (const auto literal = lazy::as_integer_literal(scalar)) {
    value_ = *literal;
  } else if (is_same_integer(node)) {
    *this = Extent(node.operands[0]);
  } else {
    node_ = lazy::Handles::pointer(lazy::convert(scalar, DType::int64));
  }
}

Extent operator+(const Extent& a, const Extent& b) {
  return a.known() == 0 ? b : b.known() == 0 ? a : combine(ir::Op::add, a, b);
}

Extent operator-(const Extent& a, const Extent& b) {
  return b.known() && !a.known() ? a + -b : combine(ir::Op::sub, a, b);
}

Extent operator*(const Extent& a, const Extent& b) {
  return a.known() == 1 ? b : b.known() == 1 ? a : combine(ir::Op::mul, a, b);
}

Extent operator/(const Extent& a, const Extent& b) { return b.known() == 1 ? a : combine(ir::Op::floor_div, a, b); }
Extent operator-(const Extent& a) { return combine(ir::Op::sub, 0, a); }
Extent minimum(const Extent& a, const Extent& b) { return combine(ir::Op::minimum, a, b); }
Extent maximum(const Extent& a, const Extent& b) { return combine(ir::Op::maximum, a, b); }

}  // namespace weft
