#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/text.hpp"
#include "formats/input_file.hpp"
#include "formats/limits.hpp"
#include "formats/table/cell.hpp"
#include "formats/table/outline.hpp"
#include "formats/table/table.hpp"
#include "formats/text_file.hpp"

namespace weft::formats {
namespace {

namespace fs = std::filesystem;

constexpr double first_inexact_whole = 0x1p53;

// Whether a program could have printed `value` as `digits`: its leading digits padded with zeros, as when 6.02e23 is
// written out in full. Reading such a number as a float loses nothing.
bool spells_a_float(std::string_view digits, double value) {
  const std::size_t significant = digits.find_last_not_of('0') + 1 - (value < 0 ? 1 : 0);
  std::string printed = fmt::format("{:.{}e}", value, significant - 1);
  std::erase(printed, '.');
  return digits.starts_with(printed.substr(0, printed.find('e')));
}

std::string describe_column(const Outline& outline, std::size_t column) {
  const bool named = !outline.names.empty() && !outline.names[column].empty();
  return fmt::format("column {}{}", column + 1, named ? fmt::format(" ('{}')", excerpt(outline.names[column])) : "");
}

// Tries `wanted` as an exact name, then as a name in any letter case, then as a column number.
std::size_t find_column(const fs::path& path, const Outline& outline, const std::string& wanted) {
  const std::vector<std::string>& names = outline.names;
  for (const bool exact : {true, false}) {
    const auto matches = [&](const std::string& name) {
      return exact ? name == wanted : lower_case(name) == lower_case(wanted);
    };
    const auto count = std::ranges::count_if(names, matches);
    if (count > 1) refuse_file(path, "{} columns are named '{}'; choose one by its number", count, wanted);
    const auto found = static_cast<std::size_t>(std::ranges::find_if(names, matches) - names.begin());
    if (count == 1 && outline.used[found]) return found;
  }
  std::size_t number = 0;
  const char* const end = wanted.data() + wanted.size();
  if (std::from_chars(wanted.data(), end, number).ptr != end) {
    if (names.empty()) refuse_file(path, "no header names a column '{}'; choose it by its number, from 1", wanted);
    std::vector<std::string> shown;
    for (const std::string& name : names) shown.push_back(excerpt(name));
    refuse_file(path, "{}", unknown_name("column", wanted, shown));
  }
  if (number == 0 || number > outline.least_cells) {
    refuse_file(path, "there is no column {}; the columns are numbered 1 to {}", wanted, outline.least_cells);
  }
  return number - 1;
}

// The columns that the options name, or else all that hold numbers.
std::vector<std::size_t> choose_columns(const fs::path& path, Outline& outline, const ReadOptions& options) {
  std::vector<std::size_t> chosen;
  for (const std::string& wanted : options.columns) chosen.push_back(find_column(path, outline, wanted));
  if (!chosen.empty()) return chosen;
  std::vector<std::string> left_out;
  for (std::size_t column = 0; column < outline.used.size(); ++column) {
    if (outline.labels[column]) {
      left_out.push_back(describe_column(outline, column));
    } else if (outline.used[column]) {
      chosen.push_back(column);
    }
  }
  if (chosen.empty()) refuse_file(path, "no column holds numbers");
  if (!left_out.empty()) {
    outline.warnings.push_back(fmt::format("{}: left out as text: {}", path.string(), fmt::join(left_out, ", ")));
  }
  return chosen;
}

class TableReader {
 public:
  TableReader(const fs::path& path, Outline outline, const ReadOptions& options)
      : path_(path),
        outline_(std::move(outline)),
        options_(options),
        chosen_(choose_columns(path, outline_, options)),
        wanted_(outline_.least_cells) {
    for (const std::size_t column : chosen_) wanted_[column] = Use::read;
    for (std::size_t column = 0; column < wanted_.size(); ++column) {
      if (!outline_.used[column]) wanted_[column] = Use::empty;
    }
  }

  Contents read() && {
    settle_decimal_mark();
    Extents extents{outline_.rows};
    if (chosen_.size() > 1) extents.push_back(std::ssize(chosen_));
    options_.memory.expect_room(path_, outline_.rows * chosen_.size() * sizeof(double));
    Contents contents{Buffer(DType::float64, extents)};
    read_rows(contents.array.mutable_values<double>());
    if (has_rounded_) contents.array = unrounded(contents.array);
    if (missing_ > 0) {
      warn(first_missing_, missing_ == 1
                               ? "a missing value was read as NaN"
                               : fmt::format("this and {} more missing values were read as NaN", missing_ - 1));
    }
    if (!outline_.names.empty()) {
      for (const std::size_t column : chosen_) contents.annotations.columns.push_back(outline_.names[column]);
    }
    contents.warnings = std::move(outline_.warnings);
    return contents;
  }

 private:
  enum class Use : std::uint8_t { skip, read, empty };

  struct Place {
    std::uint64_t line = 0;
    std::size_t column = 0;
    std::string_view cell;
  };

  // First, threads read each chunk up to its first row that is not plain. Then one thread reads the remaining rows in
  // order, so that warnings and errors do not depend on timing.
  void read_rows(std::span<double> elements) {
    std::vector<Rows> cursors = outline_.chunks;
    std::vector<std::int64_t> done(cursors.size());
    const auto resume = [&](std::size_t chunk, bool only_plain) {
      std::vector<double> values(wanted_.size());
      const std::int64_t first = static_cast<std::int64_t>(chunk) * rows_per_chunk;
      std::int64_t number = first + done[chunk];
      Rows unread = cursors[chunk];
      for (Rows rows = unread; number < std::min(first + rows_per_chunk, outline_.rows); ++number, unread = rows) {
        const Row row = rows.next().value_or(Row{});
        if (!read_plain_row(row.text, values)) {
          if (only_plain) break;
          read_any_row(row, values);
        }
        std::ranges::transform(chosen_, &elements[number * chosen_.size()],
                               [&](std::size_t column) { return values[column]; });
      }
      cursors[chunk] = unread;
      done[chunk] = number - first;
    };
    tbb::parallel_for(std::size_t{0}, cursors.size(), [&](std::size_t chunk) { resume(chunk, true); });
    for (std::size_t chunk = 0; chunk < cursors.size(); ++chunk) resume(chunk, false);
  }

  // Reads the table again as integers. Gives nothing if any cell is not a whole number that fits the type.
  template <class Whole>
  std::optional<Buffer> read_wholes(const Extents& extents) {
    Buffer array(dtype_of<Whole>(), extents);
    Whole* next = array.mutable_values<Whole>().data();
    for (Rows rows = outline_.data; const std::optional<Row> row = rows.next();) {
      split_cells(row->text, outline_.delimiter, cells_);
      for (const std::size_t column : chosen_) {
        const std::string digits = whole_digits(cells_[column], mark_).value_or("");
        if (std::from_chars(digits.data(), std::to_address(digits.end()), *next++).ec != std::errc()) return {};
      }
    }
    return array;
  }

  // For a table in which float64 has rounded a whole number: gives integers, or the floats if no digit was lost.
  Buffer unrounded(const Buffer& floats) {
    if (!options_.needs_floats) {
      if (const auto wholes = read_wholes<std::int64_t>(floats.extents())) return *wholes;
      if (const auto wholes = read_wholes<std::uint64_t>(floats.extents())) return *wholes;
    }
    if (!first_lossy_) return floats;
    refuse("{}: '{}' has more digits than float64 holds; {}, or write it with a decimal mark to have it rounded",
           describe(*first_lossy_), excerpt(first_lossy_->cell),
           options_.needs_floats ? "subtract an offset" : "choose only columns of whole numbers of up to 64 bits");
  }

  void note_rounding(const Place& place, double value) {
    const std::optional<std::string> digits = whole_digits(place.cell, mark_);
    if (!digits || *digits == fmt::format("{:.0f}", value)) return;
    has_rounded_ = true;
    if (!first_lossy_ && !spells_a_float(*digits, value)) first_lossy_ = place;
  }

  std::string describe(const Place& place) const {
    return fmt::format("{}, line {}, {}", path_.string(), place.line, describe_column(outline_, place.column));
  }

  void warn(const Place& place, std::string_view message) {
    outline_.warnings.push_back(fmt::format("{}: {}", describe(place), message));
  }

  // A table has one decimal mark. The first cell that parses with a point but not a comma, or the reverse, proves
  // which.
  void settle_decimal_mark() {
    const char delimiter = outline_.delimiter;
    const char comma_sign = delimiter == ',' ? '"' : ',';  // Between commas, only a quoted cell can contain one.
    if (delimiter != ';' && outline_.data.rest().find(comma_sign) == none) return;
    std::optional<Place> with_point;  // The first cells that parse either way, like "1.234" and "1,234".
    std::optional<Place> with_comma;
    for (Rows rows = outline_.data; const std::optional<Row> row = rows.next();) {
      if (row->text.find('.') == none && row->text.find(comma_sign) == none) continue;
      split_cells(row->text, delimiter, cells_);
      for (const std::size_t column : chosen_) {
        if (column >= cells_.size() || cells_[column].find_first_of(".,") == none) continue;
        const Place place{.line = row->line, .column = column, .cell = cells_[column]};
        const std::optional<double> by_point = parse_cell(place.cell, '.');
        if (by_point.has_value() != parse_cell(place.cell, ',').has_value()) {
          mark_ = by_point ? '.' : ',';
          proof_ = place;
          return;
        }
        std::optional<Place>& doubt = place.cell.find(',') == none ? with_point : with_comma;
        if (by_point && std::isfinite(*by_point) && !doubt) doubt = place;
      }
    }
    if (with_comma && (with_point || outline_.delimiter != ';')) {
      refuse(
          "{}: the comma in '{}' may mark decimals or thousands; save the table with decimal points and no "
          "thousands separators",
          describe(*with_comma), excerpt(with_comma->cell));
    }
    if (with_comma) mark_ = ',';
    if (const auto& doubt = with_comma ? with_comma : with_point; doubt && outline_.delimiter == ';') {
      warn(*doubt, fmt::format("'{}' and its like were read as decimals, not as thousands", excerpt(doubt->cell)));
    }
  }

  // The fast path, for a row of ordinary numbers, bare or quoted. Gives false for any other row, which `read_any_row`
  // then reads or refuses.
  bool read_plain_row(std::string_view text, std::span<double> values) const {
    const char delimiter = outline_.delimiter;
    if (mark_ == delimiter) return false;
    const fast_float::parse_options options(fast_float::chars_format::general, mark_);
    const char* at = text.data();
    const char* const end = at + text.size();
    const auto accept = [&](char letter) {
      const bool found = at != end && *at == letter;
      if (found) ++at;
      return found;
    };
    const auto skip_blanks = [&] {
      const char* const from = at;
      while (at != end && (*at == ' ' || (*at == '\t' && delimiter != '\t'))) ++at;
      return at != from;
    };
    for (std::size_t column = 0; column < wanted_.size(); ++column) {
      const bool spaced = skip_blanks();
      if (column > 0 && !(delimiter == any_blanks ? spaced : accept(delimiter))) return false;
      skip_blanks();
      if (wanted_[column] == Use::empty) continue;
      if (wanted_[column] == Use::skip) {
        const char* const from = at;
        while (at != end && *at != delimiter && *at != '"' && *at != '#' && *at != '\t') ++at;
        if (at == from && delimiter == any_blanks) return false;
        continue;
      }
      const bool quoted = accept('"');
      const auto [stop, error] = fast_float::from_chars_advanced(at, end, values[column], options);
      if (error != std::errc() || !std::isfinite(values[column])) return false;
      if (std::abs(values[column]) >= first_inexact_whole && std::all_of(at + 1, stop, is_digit)) return false;
      at = stop;
      if (quoted && !accept('"')) return false;
    }
    while (accept(' ') || accept(delimiter)) continue;
    return at == end;
  }

  void read_any_row(const Row& row, std::span<double> values) {
    split_cells(row.text, outline_.delimiter, cells_);
    check_row_width(path_, outline_, row, cells_);
    for (const std::size_t column : chosen_) {
      values[column] = read_cell({.line = row.line, .column = column, .cell = cells_[column]});
    }
  }

  double read_cell(const Place& place) {
    const char other_mark = mark_ == '.' ? ',' : '.';
    if (const std::optional<double> value = parse_cell(place.cell, mark_)) {
      if (!warned_of_thousands_ && place.cell.find(other_mark) != none && std::isfinite(*value) &&
          parse_cell(place.cell, other_mark)) {
        warn(place, fmt::format("'{}' was read as {}, with a thousands separator", excerpt(place.cell), *value));
        warned_of_thousands_ = true;
      }
      if (std::abs(*value) >= first_inexact_whole) note_rounding(place, *value);
      return *value;
    }
    if (is_missing(place.cell)) {
      if (missing_++ == 0) first_missing_ = place;
      return std::numeric_limits<double>::quiet_NaN();
    }
    if (proof_ && parse_cell(place.cell, other_mark)) {
      refuse("{}: '{}' has another decimal mark than '{}' on line {}; use one mark in the whole table", describe(place),
             excerpt(place.cell), excerpt(proof_->cell), proof_->line);
    }
    refuse("{}: '{}' is not a number; correct it, start the line with # to skip it, or choose other columns",
           describe(place), excerpt(place.cell));
  }

  const fs::path& path_;
  Outline outline_;
  const ReadOptions& options_;
  std::vector<std::size_t> chosen_;
  std::vector<Use> wanted_;  // For each column of the file.
  Cells cells_;
  char mark_ = '.';
  std::optional<Place> proof_;  // The cell that showed which decimal mark the table has.
  bool warned_of_thousands_ = false;
  std::int64_t missing_ = 0;
  Place first_missing_;
  bool has_rounded_ = false;          // Whether float64 has rounded a whole number.
  std::optional<Place> first_lossy_;  // The first such number that `spells_a_float` does not excuse.
};

}  // namespace

std::vector<std::pair<std::size_t, std::string>> list_columns(const fs::path& path) {
  const std::string text = read_text_file(path, "a table", max_table_bytes);
  Outline outline = outline_table(path, text);
  std::vector<std::pair<std::size_t, std::string>> columns;
  for (const std::size_t column : choose_columns(path, outline, {}))
    columns.emplace_back(column + 1, outline.names.empty() ? "" : outline.names[column]);
  return columns;
}

Contents read_table(const fs::path& path, const ReadOptions& options) {
  const std::string text = read_text_file(path, "a table", max_table_bytes);
  return TableReader(path, outline_table(path, text), options).read();
}

}  // namespace weft::formats
