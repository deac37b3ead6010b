// OpenCL's built-in functions that work on each lane by itself.
#pragma once

#include <span>
#include <string_view>

#include "ir/term.hpp"

namespace weft::opencl_c {

using ir::apply;
using ir::Term;

/// Nothing for a name that is not one of them. A relation gives a bool, and the caller casts to the result's type.
std::optional<Term> lane_formula(std::string_view name, std::span<const Term> arguments);

/// `convert_TYPE`, where `suffix` is the rest of its name, such as "_sat_rte".
Term conversion_formula(const Term& x, DType to, std::string_view suffix);

}  // namespace weft::opencl_c
