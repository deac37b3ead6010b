// The stored form of a program, which docs/saved-programs.md specifies.
#pragma once

#include <string>
#include <string_view>

#include "ir/program.hpp"

namespace weft::ir {

/// Raise this with any change to the form, and keep reading the earlier ones.
constexpr int format_version = 2;

/// Locations are dropped as a rule. They hold the author's paths, and a moved line would change a program's identity.
enum class Locations : std::uint8_t { dropped, kept };

std::string serialise(const Program& program, Locations locations = Locations::dropped);

/// Gives a valid program or throws InputError.
Program deserialise(std::string_view text);

}  // namespace weft::ir
