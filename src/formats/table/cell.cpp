#include "formats/table/cell.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>

#include "formats/input_file.hpp"
#include "formats/text_file.hpp"

namespace weft::formats {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view minus_sign = "\u2212";
constexpr std::array group_separators{"."sv, ","sv, " "sv, "'"sv, "\u00a0"sv, "\u2009"sv, "\u202f"sv, "\u2019"sv};
constexpr std::array missing_words{"na"sv, "n/a"sv, "#n/a"sv, "<na>"sv, "null"sv,   "none"sv,  "missing"sv,
                                   "-"sv,  "--"sv,  "?"sv,    "."sv,    "\u2013"sv, "\u2014"sv};
constexpr std::array spreadsheet_errors{"#N/A"sv,   "#DIV/0!"sv, "#VALUE!"sv, "#NUM!"sv, "#REF!"sv,
                                        "#NAME?"sv, "#NULL!"sv,  "#NV"sv,     "#WERT!"sv};

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

// Removes a leading sign, if there is one, and gives whether it was a minus.
bool take_sign(std::string_view& text) { return !take(text, "+") && (take(text, "-") || take(text, minus_sign)); }

// With "1" in `digits` and ",234,567" in `text`, moves the groups of three to `digits`. They must all follow the same
// separator, which cannot be the decimal mark.
void take_thousands(std::string_view& text, char mark, std::string& digits) {
  if (digits.empty() || digits.size() > 3 || digits.front() == '0') return;
  const auto* separator = std::ranges::find_if(group_separators, [&](auto each) { return text.starts_with(each); });
  if (separator == group_separators.end() || separator->front() == mark) return;
  for (std::string_view rest = text; take(rest, *separator); text = rest) {
    const std::string_view group = take_digits(rest);
    if (group.size() != 3) return;
    digits += group;
  }
}

std::optional<double> parse_finite(std::string_view text, char mark) {
  std::string plain(take_digits(text));
  take_thousands(text, mark, plain);
  if (take(text, {&mark, 1})) plain.append(".").append(take_digits(text));
  if (!text.empty() && "eEdD"sv.find(text.front()) != std::string_view::npos) {  // Fortran writes D.
    text.remove_prefix(1);
    plain += take_sign(text) ? "e-" : "e";
    plain += take_digits(text);
  }
  double value = 0;
  const auto [end, error] = fast_float::from_chars(plain.data(), plain.data() + plain.size(), value);
  const bool whole = text.empty() && error == std::errc() && end == plain.data() + plain.size();
  return whole && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

// Infinity and NaN, in the spellings of C, Python, R, Java, .NET and Microsoft's older C library ("1.#INF00").
std::optional<double> parse_special(std::string_view text) {
  std::string word = lower_case(text);
  if (word.starts_with("1.#") || word.starts_with("1,#"))
    word = word.substr(3, word.find_last_not_of('0') - 2);
  else if (word == "ind")
    return std::nullopt;
  if (word == "inf" || word == "infinity" || word == "\u221e") return std::numeric_limits<double>::infinity();
  if (word == "nan" || word == "qnan" || word == "snan" || word == "ind" || word == "nan(ind)" || word == "nan(snan)") {
    return std::numeric_limits<double>::quiet_NaN();
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> parse_cell(std::string_view cell, char mark) {
  const bool negative = take_sign(cell);
  std::optional<double> value = parse_finite(cell, mark);
  if (!value) value = parse_special(cell);
  return value && negative ? -*value : value;
}

std::optional<std::string> whole_digits(std::string_view cell, char mark) {
  const bool negative = take_sign(cell);
  std::string digits(take_digits(cell));
  take_thousands(cell, mark, digits);
  if (digits.empty() || !cell.empty()) return std::nullopt;
  return (negative ? "-" : "") + digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
}

bool is_missing(std::string_view cell) {
  return cell.empty() || std::ranges::count(missing_words, lower_case(cell)) > 0;
}

bool starts_like_a_number(std::string_view cell) {
  take_sign(cell);
  if (!take(cell, ".")) take(cell, ",");
  return !cell.empty() && is_digit(cell.front());
}

bool starts_with_spreadsheet_error(std::string_view text) {
  return std::ranges::any_of(spreadsheet_errors, [&](std::string_view error) { return text.starts_with(error); });
}

bool is_label(std::string_view cell) {
  // Beyond ASCII: from the accented letters on, without the symbols and the full-width forms.
  const std::uint32_t code = cell.empty() ? 0 : take_code_point(cell);
  return (code >= 'A' && code <= 'Z') || (code >= 'a' && code <= 'z') || (code >= 0xc0 && code < 0x2000) ||
         (code >= 0x3040 && code < 0xff00);
}

CellKind kind_of(std::string_view cell) {
  if (cell.empty()) return CellKind::empty;
  if (parse_cell(cell, '.') || parse_cell(cell, ',')) return CellKind::number;
  return is_missing(cell) ? CellKind::missing : CellKind::text;
}

}  // namespace weft::formats
