// Base64, in the standard alphabet and with padding. OpenSSL counts in an int, so the text must be under 2 GiB.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft::formats {

/// Skips spaces, tabs and line breaks. Gives nothing for text that is not base64.
std::optional<std::vector<unsigned char>> decode_base64(std::string_view text);

/// Gives one line.
std::string encode_base64(std::span<const unsigned char> bytes);

}  // namespace weft::formats
