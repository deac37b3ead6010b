// C's operators and conversions on parts (scalars), which may be wide (see context.hpp).
#pragma once

#include "frontends/opencl_c/context.hpp"

namespace weft::opencl_c {

/// Applies a binary operation to two parts of C type `type`. A comparison gives a bool.
ir::Expr apply(Context& context, ir::Op op, DType type, ir::Expr a, ir::Expr b);

ir::Expr convert(Context& context, ir::Expr part, DType from, DType to);
/// Converts a scalar to another scalar type, or splats it to a vector.
Value convert(Context& context, const Value& value, const Type& to);

/// Whether the part is not zero.
ir::Expr truth_of(ir::Graph& graph, ir::Expr part);
/// Converts a bool to OpenCL's result of a comparison: true is 1 in a scalar, and all ones in a vector's lane.
ir::Expr from_truth(ir::Graph& graph, ir::Expr truth, const Type& type);

/// `a SIGN b`, on numbers of one type. A shift's count may have another.
Value operate(Context& context, std::string_view sign, const Value& a, const Value& b, const Type& result);

/// OpenCL's `as_TYPE`, which reinterprets the bits.
Value reinterpret(ir::Graph& graph, const Value& value, const Type& to);

DType integer_type(std::size_t bytes, bool is_signed);

}  // namespace weft::opencl_c
