// The IR's arithmetic as C expressions with no undefined behaviour.
#pragma once

#include <span>
#include <string>

#include "backends/gpu/codegen/dialect.hpp"
#include "ir/graph.hpp"

namespace weft::gpu {

/// The C type of a value, and of an element in memory. They differ for bool.
std::string type_name(DType type);
std::string stored_type_name(DType type);

/// The results of these three functions can be used as operands without brackets.
std::string literal(DType type, ir::Bits value);
std::string literal(const Dialect& dialect, DType type, ir::Bits value);
/// What to put before a value in brackets to convert it, between two floats or two integers.
std::string converter(DType from, DType to);
/// Converts from the i64 in which a variable is passed, and back.
std::string from_word(DType type, const std::string& word);
std::string to_word(DType type, const std::string& value);

/// The operands must need no brackets, and may be written more than once. `from` is the type of the last.
std::string operation(const Dialect& dialect, ir::Op op, DType from, DType to, std::span<const std::string> operands,
                      bool is_narrow = false);

}  // namespace weft::gpu
