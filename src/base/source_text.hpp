// Pieces of generated source, in any language.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace weft {

using Blanks = std::map<std::string, std::string, std::less<>>;

/// The form with each $name replaced. A name that is not among the blanks stays.
std::string fill(std::string_view form, const Blanks& blanks);

/// Turns a user's text into an identifier. It is in lower case, so that it does not collide with macros.
std::string identifier(std::string_view text);

}  // namespace weft
