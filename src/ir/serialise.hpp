// The stored form of a program, which docs/saved-programs.md specifies.
#pragma once

#include <string>
#include <string_view>

#include "ir/program.hpp"

namespace weft::ir {

/// Raise this with any change to the form, and keep reading the earlier ones.
constexpr int format_version = 2;

std::string serialise(const Program& program);

/// Gives a valid program or throws InputError.
Program deserialise(std::string_view text);

}  // namespace weft::ir
