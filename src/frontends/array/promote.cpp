#include "frontends/array/promote.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "frontends/array/node.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/shapes.hpp"
#include "weft/elementwise.hpp"
#include "weft/views.hpp"

namespace weft::lazy {
namespace {

int kind_of(DType type) { return is_complex(type) ? 3 : is_float(type) ? 2 : is_integer(type) ? 1 : 0; }

bool is_literal(const Array& array) { return std::holds_alternative<Literal>(node_of(array).kind); }

Array conform_one(std::string_view operation, const Array& next, const Array& carried) {
  const DType type = carried.dtype();
  if (next.dtype() != type && !(node_of(next).weak && common_type(std::array{next, carried}) == type)) {
    refuse("{}: the step turns {} into {}; cast the step's result or the initial array", operation, name_of(type),
           name_of(next.dtype()));
  }
  bool grows = next.rank() > carried.rank();
  for (int k = 1; k <= next.rank() && !grows; ++k)
    grows = carried.extent(-k).known() == 1 && next.extent(-k).known() != 1;
  if (grows) {
    refuse("{}: the step turns the shape {} into {}; give the initial array the full shape", operation,
           describe(carried.shape()), describe(next.shape()));
  }
  return broadcast_to(convert(next, type), carried.shape());
}

}  // namespace

DType promote(DType a, DType b) {
  if (kind_of(a) > kind_of(b)) std::swap(a, b);
  if (a == DType::boolean) return b;
  if (is_complex(b)) return complex_of(promote(part_of(a), part_of(b)));
  if (is_float(b)) return std::max(float_type_for(a), b);
  if (is_signed_integer(a) == is_signed_integer(b)) return std::max(a, b);
  const DType is_signed = is_signed_integer(a) ? a : b;
  switch (is_signed_integer(a) ? b : a) {
    case DType::uint8: return std::max(is_signed, DType::int16);
    case DType::uint16: return std::max(is_signed, DType::int32);
    case DType::uint32: return DType::int64;
    default: return DType::float64;
  }
}

DType common_type(std::span<const Array> arrays) {
  const bool meets_float = std::ranges::any_of(arrays, [](const Array& array) { return is_inexact(array.dtype()); });
  DType strong = DType::boolean;
  DType weak = DType::boolean;
  for (const Array& array : arrays) {
    // Whether an extent fits a narrow integer is not known until the run, so only floats may absorb one.
    DType& so_far = node_of(array).weak && (meets_float || is_literal(array)) ? weak : strong;
    so_far = promote(so_far, array.dtype());
  }
  if (is_complex(weak) && is_float(strong)) return complex_of(strong);
  return kind_of(weak) > kind_of(strong) ? promote(strong, weak) : strong;
}

DType float_type_for(DType type) {
  if (is_inexact(type)) return type;
  return size_of(type) <= 2 ? DType::float32 : DType::float64;
}

Array widened(const Array& x) {
  return is_inexact(x.dtype()) ? x : cast(x, is_unsigned_integer(x.dtype()) ? DType::uint64 : DType::int64);
}

Array as_float(const Array& x) { return is_inexact(x.dtype()) ? x : cast(x, DType::float64); }

bool overflows(const Array& array, DType type) {
  const auto* literal = std::get_if<Literal>(&node_of(array).kind);
  return literal != nullptr && is_integer(array.dtype()) && is_integer(type) &&
         !ir::fits(literal->value, array.dtype(), type);
}

Array convert(const Array& array, DType type) {
  if (overflows(array, type)) {
    refuse("the integer {} is out of range for {}; cast the array to a wider type",
           ir::format_scalar(array.dtype(), std::get<Literal>(node_of(array).kind).value), name_of(type));
  }
  return array.dtype() == type ? array : cast(array, type);
}

std::vector<Array> conform(std::string_view operation, std::vector<Array> next, const std::vector<Array>& carried) {
  if (next.size() != carried.size())
    refuse("{}: {} arrays are carried, but the step gives {}", operation, carried.size(), next.size());
  for (std::size_t k = 0; k < next.size(); ++k) next[k] = conform_one(operation, next[k], carried[k]);
  return next;
}

Array elementwise(std::string_view operation, ir::Op op, DType type, std::vector<Array> operands) {
  if (!is_complex(type) && !ir::accepts(ir::info(op).domain, type))
    refuse("{} is not defined on {}", operation, name_of(type));
  const bool weak = std::ranges::all_of(operands, [](const Array& operand) { return node_of(operand).weak; });
  for (std::size_t k = 0; k < operands.size(); ++k) {
    operands[k] = convert(operands[k], op == ir::Op::select && k == 0 ? DType::boolean : type);
  }
  ShapeRules rules(operation);
  Shape shape = rules.broadcast(operands);
  if (is_complex(type)) return complex_elementwise(operation, op, operands);
  return make(operation, {.kind = Elementwise{op},
                          .type = ir::is_comparison(op) ? DType::boolean : type,
                          .shape = std::move(shape),
                          .operands = std::move(operands),
                          .checks = std::move(rules.checks()),
                          .weak = weak});
}

Array elementwise(std::string_view operation, ir::Op op, const std::vector<Array>& operands) {
  return elementwise(operation, op, common_type(operands), operands);
}

}  // namespace weft::lazy
