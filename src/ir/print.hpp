// Programs as text for people.
#pragma once

#include <span>
#include <string>

#include "ir/program.hpp"

namespace weft::ir {

/// Indents each line by two spaces.
std::string indented(std::string_view lines);

/// The variable's name, or its number as in "$3" if it has none.
std::string variable_name(const Program& program, std::size_t which);
/// The port's name for an input or an output, and otherwise "%7".
std::string array_name(const Program& program, ArrayId array);
std::string list_arrays(const Program& program, std::span<const ArrayId> arrays);

/// "[height, 3]".
std::string print_shape(const Program& program, std::span<const Expr> shape);
std::string print_size(const Program& program, Expr size);

/// Lines of code that compute each value and assign it to the name at the same place in `targets`.
std::string print_assignments(const Program& program, std::span<const std::string> targets,
                              std::span<const Expr> values, int indent);

/// One definition, or the whole program.
std::string print(const Program& program, const Definition& definition);
std::string print(const Program& program);

}  // namespace weft::ir
