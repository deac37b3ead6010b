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

/// To a whole value of the type.
Reference refer(std::int64_t variable, ir::Expr offset, const Type& type);
/// To what a pointer points at, or to a value of another type at that place.
Reference dereference(const Context& context, const Value& pointer, const std::optional<Type>& as = {});

/// The pointer, moved by `count` values of the size.
Value advanced(Context& context, Value pointer, const Value& count, std::int64_t size);

Value read(Context& context, const Reference& reference);
void write(Context& context, const Reference& reference, const Value& value);

/// What an input's variable holds until a read goes out of range.
ir::Expr no_fault(ir::Graph& graph);

}  // namespace weft::opencl_c
