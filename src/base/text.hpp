// Pieces of messages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// "[480, 640]".
std::string format_extents(std::span<const std::int64_t> extents);

/// "1.5 GiB".
std::string format_bytes(std::size_t bytes);

/// The operating system's words for an `errno` value.
std::string describe_errno(int code);

/// One field more than there are commas.
std::vector<std::string> split_at_commas(const std::string& text);

/// Splits at white space.
std::vector<std::string> words_in(const std::string& text);

/// Quotes the text as one word for a POSIX shell.
std::string shell_quoted(std::string_view text);

/// To standard error.
void print_warning(std::string_view message);

/// "unknown KIND 'NAME'", then the nearest of `known` where one is near, then all of them.
std::string unknown_name(std::string_view kind, std::string_view name, std::span<const std::string> known);

}  // namespace weft
