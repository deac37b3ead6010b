#include "formats/text_file.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <optional>

#include "base/text.hpp"
#include "formats/input_file.hpp"

namespace weft::formats {
namespace {

using namespace std::string_view_literals;

// Nothing where the bytes are not valid in that encoding.
std::optional<std::string> to_utf8(std::span<char> bytes, const char* encoding, std::size_t most_growth) {
  iconv_t opened = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(opened) == -1) fail("this system cannot convert text from {}", encoding);
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string text(most_growth * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter.get(), &from, &unread, &to, &room);
  if (unread > 0) return std::nullopt;
  text.resize(text.size() - room);
  return text;
}

// Without a byte order mark, UTF-16 shows by the zero beside each ASCII letter.
const char* wide_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xff\xfe")) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff")) return "UTF-16BE";
  if (bytes.size() < 2 || (bytes[0] == '\0') == (bytes[1] == '\0')) return nullptr;
  return bytes[0] == '\0' ? "UTF-16BE" : "UTF-16LE";
}

// The size of the shortest start that only ASCII follows, to within a word. As a rule that is the header.
std::size_t end_of_accents(std::string_view bytes) {
  std::size_t end = bytes.size();
  for (std::uint64_t word = 0; end >= sizeof(word); end -= sizeof(word)) {
    std::memcpy(&word, &bytes[end - sizeof(word)], sizeof(word));
    if ((word & 0x8080808080808080) != 0) break;
  }
  return end;
}

bool convert_to_utf8(std::string& text) {
  const char* const wide = wide_encoding(text);
  const std::span<char> start(text.data(), wide != nullptr ? text.size() : end_of_accents(text));
  std::optional<std::string> converted = wide != nullptr ? to_utf8(start, wide, 2) : to_utf8(start, "UTF-8", 1);
  if (!converted && wide == nullptr) converted = to_utf8(start, "WINDOWS-1252", 3);
  if (!converted && wide == nullptr) converted = to_utf8(start, "ISO-8859-1", 2);  // It has no invalid bytes.
  if (converted) text.replace(0, start.size(), *converted);
  return converted.has_value();
}

void expect_plain_text(const std::filesystem::path& path, std::string_view bytes) {
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xd0\xcf\x11\xe0")) {
    refuse_file(path, "the file is a workbook or a zip archive, not text; save or extract it as plain text");
  }
  if (bytes.starts_with("\x1f\x8b")) refuse_file(path, "the file is compressed with gzip; unpack it first");
}

}  // namespace

std::string read_text_file(const std::filesystem::path& path, std::string_view format, std::uint64_t max_bytes) {
  InputFile file(path);
  if (file.remaining() > max_bytes) {
    refuse_file(path, "the file is over the limit for {} of {}", format, format_bytes(max_bytes));
  }
  std::string text = file.read_text(file.remaining());
  expect_plain_text(path, text);
  if (!convert_to_utf8(text) || text.find('\0') != std::string::npos) {
    refuse_file(path, "the file is binary, or damaged text; save it as plain text in UTF-8");
  }
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  if (text.ends_with('\x1a')) text.pop_back();  // MS-DOS's end of file.
  for (std::size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  return text;
}

std::uint32_t take_code_point(std::string_view& text) {
  constexpr std::array<std::uint32_t, 5> least_of_length{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return lead;
  if (length == 1 || length >= least_of_length.size()) return replacement_character;
  std::uint32_t code = lead & (0x7fU >> length);
  for (std::size_t k = 1; k < length; ++k) {
    if (text.empty() || (text.front() & 0xc0) != 0x80) return replacement_character;
    code = (code << 6) | (text.front() & 0x3f);
    text.remove_prefix(1);
  }
  return code < least_of_length[length] ? replacement_character : code;
}

}  // namespace weft::formats
