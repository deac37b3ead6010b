#include "formats/table/lines.hpp"

#include <algorithm>
#include <array>

#include "formats/limits.hpp"
#include "formats/table/cell.hpp"
#include "formats/text_file.hpp"

namespace weft::formats {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view blanks = " \t";
constexpr std::string_view delimiters = " \t,;|";
constexpr std::array paddings{" "sv, "\t"sv, "\u00a0"sv, "\u200b"sv, byte_order_mark};

// A spreadsheet's "#N/A", or its "#####" for a number too wide to show, starts a row of data and not a comment.
bool is_comment(std::string_view text) {
  if (text.starts_with('%') || text.starts_with("//")) return true;
  if (!text.starts_with('#')) return false;
  if (starts_with_spreadsheet_error(text)) return false;
  const std::size_t hashes = std::min(text.find_first_not_of('#'), text.size());
  return hashes < 3 || hashes + 1 >= text.size() || ",;\t"sv.find(text[hashes]) == none || !is_digit(text[hashes + 1]);
}

// Where the quoted cell that opens at `open` closes, or `none` where that quote is an ordinary character.
std::size_t closing_quote(std::string_view text, std::size_t open) {
  std::size_t at = text.find('"', open + 1);
  while (at != none && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  if (at == none || at + 1 == text.size()) return at;
  return " \t,;|\r\n"sv.find(text[at + 1]) != none ? at : none;
}

// Drops a comment that follows a number, as in "1 2 # note".
std::string_view without_comment(std::string_view row) {
  const std::size_t hash = row.find('#');
  if (hash == none || hash == 0 || blanks.find(row[hash - 1]) == none || !is_comment(row.substr(hash))) return row;
  const std::string_view before = trimmed(row.substr(0, hash));
  const bool follows_a_number = !before.empty() && is_digit(before.back()) && before.find('"') == none;
  return follows_a_number ? row.substr(0, row.find_last_not_of(blanks, hash - 1) + 1) : row;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = none; text.size() != before;) {
    before = text.size();
    for (const std::string_view padding : paddings) {
      if (text.starts_with(padding)) text.remove_prefix(padding.size());
      if (text.ends_with(padding)) text.remove_suffix(padding.size());
    }
  }
  return text;
}

std::optional<Row> Rows::next() {
  Row row;
  while (!rest_.empty()) {
    row.text = take_line(rest_);
    row.line = ++lines_;
    if (row.text.empty() || !is_digit(row.text.front())) {
      const std::string_view content = trimmed(row.text);
      if (content.find_first_not_of(" \t,;|\"") == none) {
        row.after_gap = true;
        continue;
      }
      if (is_comment(content)) {
        row.comment = content;
        continue;
      }
    }
    if (has_quotes_) row.text = extend_over_quotes(row.text);
    return row;
  }
  return std::nullopt;
}

// Adds the following lines to the row for as long as a quoted cell is open.
std::string_view Rows::extend_over_quotes(std::string_view line) {
  const std::string_view text(line.begin(), rest_.end());
  for (std::size_t at = line.find('"'); at != none; at = line.find('"', at + 1)) {
    const std::size_t close = at == 0 || delimiters.find(text[at - 1]) != none ? closing_quote(text, at) : none;
    if (close == none) continue;
    for (at = close; line.size() <= close; ++lines_) line = {line.begin(), take_line(rest_).end()};
  }
  return line;
}

void split_cells(std::string_view row, char delimiter, Cells& cells) {
  cells.clear();
  row = without_comment(row);
  const bool by_blanks = delimiter == any_blanks;
  for (std::size_t begin = 0; begin <= row.size() && cells.size() <= max_table_columns;) {
    begin = std::min(row.find_first_not_of(delimiter == '\t' ? " "sv : blanks, begin), row.size());
    if (by_blanks && begin == row.size()) return;
    const std::size_t close = row.substr(begin).starts_with('"') ? closing_quote(row, begin) : none;
    const std::size_t from = close == none ? begin : close;
    const std::size_t end =
        std::min(by_blanks ? row.find_first_of(blanks, from) : row.find(delimiter, from), row.size());
    const std::string_view cell = trimmed(row.substr(begin, end - begin));
    const bool quoted = close != none && cell.size() == close + 1 - begin;
    cells.push_back(quoted ? trimmed(cell.substr(1, cell.size() - 2)) : cell);
    begin = end + 1;
  }
}

}  // namespace weft::formats
