// Splitting a table's text into rows, and a row into cells.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace weft::formats {

/// What a search of a text gives where it finds nothing.
constexpr std::size_t none = std::string_view::npos;

/// As a delimiter, any run of spaces and tabs.
constexpr char any_blanks = ' ';

struct Row {
  std::string_view text;     // One line, or more where a quoted cell has a line break.
  std::uint64_t line = 0;    // The number of its first line, from 1.
  bool after_gap = false;    // Whether an empty row stands between it and the row before.
  std::string_view comment;  // The last comment line since the row before.
};

/// A cursor over the rows that are neither empty nor comments. A copy continues from the same place.
class Rows {
 public:
  explicit Rows(std::string_view text) : rest_(text), has_quotes_(text.find('"') != std::string_view::npos) {}

  std::optional<Row> next();
  std::string_view rest() const { return rest_; }
  /// Drops `row`, which must lie ahead, and all that follow it.
  void end_before(const Row& row) { rest_ = {rest_.begin(), row.text.begin()}; }

 private:
  std::string_view extend_over_quotes(std::string_view line);

  std::string_view rest_;
  bool has_quotes_;
  std::uint64_t lines_ = 0;
};

/// The text without the blanks, visible or not, at its ends.
std::string_view trimmed(std::string_view text);

using Cells = std::vector<std::string_view>;

/// Gives the cells without their quotes and padding, and drops a comment after the last number. It stops one cell
/// past `max_table_columns`, so that the caller can refuse the row.
void split_cells(std::string_view row, char delimiter, Cells& cells);

}  // namespace weft::formats
