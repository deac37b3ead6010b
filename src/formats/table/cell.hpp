// The ways in which programs and countries spell a number.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weft::formats {

/// The value of a cell whose decimal mark is `mark`, a point or a comma. The other mark, a space or an apostrophe
/// may separate thousands. Gives nothing for any other text, and for a number beyond the range of a double.
std::optional<double> parse_cell(std::string_view cell, char mark);

/// The sign and digits of a cell that is written as a whole number: "-1234" for "−1,234", but nothing for "1.0".
std::optional<std::string> whole_digits(std::string_view cell, char mark);

/// Whether the cell is empty, or has a word for a missing value such as NA.
bool is_missing(std::string_view cell);

/// Whether the cell starts as a number does, whatever follows.
bool starts_like_a_number(std::string_view cell);

/// Whether the text starts with an error value such as "#DIV/0!".
bool starts_with_spreadsheet_error(std::string_view text);

/// Whether the cell starts with a letter of any script, as a name or a remark does, unlike "12%", "$5" or a date.
bool is_label(std::string_view cell);

enum class CellKind : std::uint8_t { empty, missing, number, text };

/// A cell counts as a number if it parses with either decimal mark.
CellKind kind_of(std::string_view cell);

}  // namespace weft::formats
