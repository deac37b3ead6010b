// NumPy 2's rules for types (NEP 50), and elementwise nodes built under them.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "ir/op.hpp"
#include "weft/array.hpp"

namespace weft::lazy {

constexpr bool is_inexact(DType type) { return is_float(type) || is_complex(type); }

/// The smallest type that holds the values of both; float64 for int64 with uint64.
DType promote(DType a, DType b);

/// The arrays' promoted type. A weak operand counts only by its kind: bool, integer or float.
DType common_type(std::span<const Array> arrays);

/// The float type in which a maths function takes this one.
DType float_type_for(DType type);

/// Convert an array to the type in which it is summed (`widened`) or averaged (`as_float`).
Array widened(const Array& x);
Array as_float(const Array& x);

/// Whether the array is an integer literal that the type cannot hold.
bool overflows(const Array& array, DType type);

/// The array as the type. Throws where it is an integer literal that the type cannot hold.
Array convert(const Array& array, DType type);

/// A step's results in the shapes and types that are carried. Throws where it would change either.
std::vector<Array> conform(std::string_view operation, std::vector<Array> next, const std::vector<Array>& carried);

/// Converts the operands to the type (but the condition of a select to bool), broadcasts them and applies the op.
Array elementwise(std::string_view operation, ir::Op op, DType type, std::vector<Array> operands);

/// The same in the operands' common type.
Array elementwise(std::string_view operation, ir::Op op, const std::vector<Array>& operands);

}  // namespace weft::lazy
