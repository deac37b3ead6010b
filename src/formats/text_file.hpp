// Text files, whatever program and system saved them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace weft::formats {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr std::uint32_t replacement_character = 0xfffd;

/// The whole file as UTF-8, with no byte order mark and with lines that end in LF or CR LF. It may be UTF-8, UTF-16,
/// UTF-32, or else Windows-1252, which contains Latin-1's letters. `format` is a name for messages.
std::string read_text_file(const std::filesystem::path& path, std::string_view format, std::uint64_t max_bytes);

/// Removes the first line from `text`, and gives it without its end.
inline std::string_view take_line(std::string_view& text) {
  std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(line.size() + (line.size() < text.size() ? 1 : 0));
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

/// Removes one UTF-8 sequence from the front of `text`, or one stray byte, for which it gives the replacement
/// character.
std::uint32_t take_code_point(std::string_view& text);

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

}  // namespace weft::formats
