#include "formats/numpy/npy_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <set>
#include <string_view>

#include "formats/limits.hpp"

namespace weft::formats {
namespace {

constexpr std::string_view signature = "\x93NUMPY";

struct TypeCode {
  std::string_view code;
  DType type;
};

constexpr std::array<TypeCode, 13> type_codes{{
    {.code = "b1", .type = DType::boolean},
    {.code = "i1", .type = DType::int8},
    {.code = "i2", .type = DType::int16},
    {.code = "i4", .type = DType::int32},
    {.code = "i8", .type = DType::int64},
    {.code = "u1", .type = DType::uint8},
    {.code = "u2", .type = DType::uint16},
    {.code = "u4", .type = DType::uint32},
    {.code = "u8", .type = DType::uint64},
    {.code = "f4", .type = DType::float32},
    {.code = "f8", .type = DType::float64},
    {.code = "c8", .type = DType::complex64},
    {.code = "c16", .type = DType::complex128},
}};

std::string_view name_of_unsupported(std::string_view code) {
  switch (code.empty() ? '\0' : code.front()) {
    case 'O': return "object";
    case 'V': return "structured";
    case 'S':
    case 'U': return "string";
    case 'M':
    case 'm': return "date and time";
    default: return code == "f12" || code == "f16" || code == "c24" || code == "c32" ? "long double" : "such";
  }
}

// Reads the part of Python's syntax that headers use: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
class DictionaryParser {
 public:
  DictionaryParser(const std::filesystem::path& path, std::string_view text) : path_(path), rest_(text) {}

  NpyHeader parse() {
    std::set<std::string_view> missing{"descr", "fortran_order", "shape"};
    expect("{");
    parse_list("}", [&] {
      const std::string_view key = parse_string();
      if (missing.erase(key) == 0) refuse_file(path_, "the npy header has an unexpected key '{}'", excerpt(key));
      expect(":");
      if (key == "descr") parse_type();
      if (key == "fortran_order") header_.fortran_order = parse_bool();
      if (key == "shape") parse_shape();
    });
    if (!missing.empty()) refuse_file(path_, "the npy header lacks the key '{}'", *missing.begin());
    skip_blanks();
    if (!rest_.empty()) refuse_here("its end");
    return header_;
  }

 private:
  void parse_type() {
    if (accept("[")) refuse_file(path_, "structured arrays are not supported; save each field as its own array");
    const std::string_view descr = parse_string();
    header_.big_endian = descr.starts_with('>');
    const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
    header_.half = code == "f2";
    const auto* found = std::ranges::find(type_codes, header_.half ? "f4" : code, &TypeCode::code);
    if (found == type_codes.end()) {
      refuse_file(path_, "{} arrays ('{}') are not supported; save booleans, or numbers of up to double precision",
                  name_of_unsupported(code), excerpt(descr));
    }
    header_.type = found->type;
  }

  void parse_shape() {
    expect("(");
    parse_list(")", [&] {
      if (header_.extents.size() == max_npy_rank) refuse_file(path_, "the array has more than {} axes", max_npy_rank);
      header_.extents.push_back(parse_extent());
    });
  }

  std::int64_t parse_extent() {
    skip_blanks();
    std::int64_t extent = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
    if (error != std::errc() || extent < 0) refuse_here("an extent");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    accept("L");  // Python 2's long integers.
    return extent;
  }

  bool parse_bool() {
    if (accept("True")) return true;
    if (!accept("False")) refuse_here("True or False");
    return false;
  }

  std::string_view parse_string() {
    skip_blanks();
    const bool quoted = rest_.find_first_of("'\"") == 0;
    const std::size_t close = quoted ? rest_.find(rest_.front(), 1) : std::string_view::npos;
    if (close == std::string_view::npos) refuse_here("a string");
    const std::string_view text = rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 1);
    return text;
  }

  // Items between commas, perhaps with one after the last.
  template <class ParseItem>
  void parse_list(std::string_view close, const ParseItem& parse_item) {
    while (!accept(close)) {
      parse_item();
      if (!accept(",")) return expect(close);
    }
  }

  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse_here(fmt::format("'{}'", token));
  }

  [[noreturn]] void refuse_here(std::string_view expected) const {
    refuse_file(path_, "the npy header is damaged: expected {} at \"{}\"", expected,
                excerpt(rest_.substr(0, rest_.find_last_not_of(" \n") + 1)));
  }

  const std::filesystem::path& path_;
  std::string_view rest_;
  NpyHeader header_;
};

std::size_t read_little_endian(ByteSource& file, int bytes) {
  std::size_t value = 0;
  int shift = 0;
  for (const char byte : file.read_text(static_cast<std::size_t>(bytes))) {
    value |= std::size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  return value;
}

}  // namespace

NpyHeader read_npy_header(ByteSource& file) {
  if (!file.read_signature(signature)) refuse_file(file.path(), "not an npy file: it lacks NumPy's signature");
  const std::size_t major = read_little_endian(file, 1);
  const std::size_t minor = read_little_endian(file, 1);
  if (major < 1 || major > 3 || minor != 0) {
    refuse_file(file.path(), "npy version {}.{} is not supported; versions 1.0, 2.0 and 3.0 are", major, minor);
  }
  const std::size_t size = read_little_endian(file, major == 1 ? 2 : 4);
  if (size > max_npy_header_bytes) {
    refuse_file(file.path(), "the npy header claims {} bytes, over the limit of {}", size, max_npy_header_bytes);
  }
  return DictionaryParser(file.path(), file.read_text(size)).parse();
}

std::string format_npy_header(const std::filesystem::path& path, DType type, const Extents& extents) {
  constexpr std::size_t preamble_size = signature.size() + 4;
  constexpr std::size_t alignment = 64;
  constexpr std::size_t growth_digits = 21;  // NumPy leaves room to lengthen the first axis in place.

  if (extents.size() > max_npy_rank) refuse_file(path, "the array has more than {} axes", max_npy_rank);
  const std::string_view code = std::ranges::find(type_codes, type, &TypeCode::type)->code;
  std::string text =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", size_of(type) == 1 ? '|' : '<',
                  code, fmt::join(extents, ", "), extents.size() == 1 ? "," : "");
  if (!extents.empty()) text.append(growth_digits - fmt::formatted_size("{}", extents.front()), ' ');
  text.append(alignment - (preamble_size + text.size() + 1) % alignment, ' ');
  text += '\n';
  const std::string version_and_size{1, 0, static_cast<char>(text.size() % 256), static_cast<char>(text.size() / 256)};
  return std::string(signature) + version_and_size + text;
}

}  // namespace weft::formats
