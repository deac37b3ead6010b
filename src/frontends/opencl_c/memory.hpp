// Reading and writing variables and points.
#pragma once

#include "frontends/opencl_c/context.hpp"

namespace weft::opencl_c {

/// Some of a variable's or a point's parts: those at `offset` plus each of `parts`.
struct Reference {
  std::int64_t variable;
  ir::Expr offset;
  std::vector<int> parts;
  Type type;
};

/// A reference to a whole value of the type.
Reference refer(std::int64_t variable, ir::Expr offset, const Type& type);
/// A reference to the pointer's target, viewed as the type `as` if that is given.
Reference dereference(const Context& context, const Value& pointer, const std::optional<Type>& as = {});

/// The pointer, advanced by `count` values of `size` parts each.
Value advanced(Context& context, Value pointer, const Value& count, std::int64_t size);

Value read(Context& context, const Reference& reference);
void write(Context& context, const Reference& reference, const Value& value);

/// What an input's variable holds until a read goes out of range.
ir::Expr no_fault(ir::Graph& graph);

}  // namespace weft::opencl_c
