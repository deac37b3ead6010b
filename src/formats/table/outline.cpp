#include "formats/table/outline.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "formats/input_file.hpp"
#include "formats/limits.hpp"
#include "formats/table/cell.hpp"
#include "formats/table/sample.hpp"

namespace weft::formats {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::array summary_words{"total"sv, "totals"sv, "sum"sv, "mean"sv, "average"sv};

// A header cell without its doubled quotes, its line breaks, or the apostrophe that keeps it from being a formula.
std::string name_in(std::string_view cell) {
  if (cell.starts_with('\'')) cell = cell.substr(1, cell.size() > 1 && cell.ends_with('\'') ? cell.size() - 2 : none);
  std::string name;
  for (std::size_t k = 0; k < cell.size(); ++k) {
    if (cell.substr(k).starts_with("\"\"")) ++k;
    if (cell[k] != '\r') name += cell[k] == '\n' ? ' ' : cell[k];
  }
  return name;
}

// Whether the row is a ruler such as "-----", or units in brackets, as may follow the names.
bool is_under_header(const Profile& row) {
  return std::ranges::all_of(row.cells, [](std::string_view cell) {
    return cell.find_first_not_of("-=_+:") == none || cell.starts_with('[') || cell.starts_with('(');
  });
}

class Outliner {
 public:
  Outliner(const fs::path& path, std::string_view text) : path_(path), outline_{.data = Rows(text)} {
    const std::optional<char> stated = take_stated_delimiter(outline_.data);
    sample_ = take_sample(outline_.data);
    split_at(stated ? *stated : vote_on_delimiter(sample_));
    if (!stated && commas_are_decimal()) split_at(';');
    if (width() > max_table_columns) {
      refuse_line(path_, sample_[start_].line, "the row has more than the limit of {} columns", max_table_columns);
    }
  }

  Outline finish() && {
    find_names();
    for (std::size_t k = 0; k < start_; ++k) outline_.data.next();
    // The footer and the used columns depend on each other, so the columns are first estimated without it.
    find_used_columns(1);
    count_rows();
    find_used_columns(static_cast<std::size_t>(outline_.rows));
    // The array is allocated before the rows are read, so rows that cannot fill it are refused here.
    if (outline_.rows * outline_.least_cells > outline_.data.rest().size() + 1) refuse_narrow_row();
    find_label_columns();
    return std::move(outline_);
  }

 private:
  std::size_t width() const { return profiles_[start_].cells.size(); }
  std::span<const Profile> data() const { return std::span(profiles_).subspan(start_); }

  void warn(const Row& row, std::string_view message) {
    outline_.warnings.push_back(fmt::format("{}, line {}: {}", path_.string(), row.line, message));
  }

  void split_at(char delimiter) {
    outline_.delimiter = delimiter;
    profiles_.clear();
    for (const Row& row : sample_) profiles_.emplace_back(row.text, delimiter);
    start_ = first_row_of_data(surest_row_of_data());
  }

  // The first row that is all numbers. A table with a column of text has none, and gives the first row of the commonest
  // shape, which is the count of cells and of text cells.
  std::size_t surest_row_of_data() const {
    const auto shape = [](const Profile& row) { return std::pair(row.cells.size(), row.texts); };
    const auto clean = std::ranges::find_if(profiles_, &Profile::all_numbers);
    if (clean != profiles_.end()) return static_cast<std::size_t>(clean - profiles_.begin());
    std::size_t best = 0;
    std::ptrdiff_t most = 0;
    for (std::size_t k = 0; k < profiles_.size(); ++k) {
      if (profiles_[k].numbers == 0) continue;
      const std::ptrdiff_t count = std::ranges::count(profiles_, shape(profiles_[k]), shape);
      if (count > most) std::tie(best, most) = std::pair(k, count);
    }
    if (most > 0) return best;
    if (sample_.empty()) refuse_file(path_, "the file has only empty rows and comments");
    refuse_line(path_, sample_.back().line, "there are no numbers in the rows up to this one: {}",
                excerpt(sample_.back().text));
  }

  // Whether a row above the data is itself data with a bad or missing cell, which must not pass for a title.
  bool is_flawed_data(std::size_t k, std::size_t cells) const {
    const Profile& row = profiles_[k];
    const bool numeric = !row.starts_with_text || starts_like_a_number(row.first);
    if (row.cells.size() != cells) return numeric && row.numbers > row.texts;
    if (std::ranges::any_of(row.cells, starts_with_spreadsheet_error)) return true;
    if (row.numbers > 0) return numeric;
    if (row.texts == 0) return cells == 1 || !is_under_header(row);
    return cells == 1 && k > 0 && starts_like_a_number(row.first);
  }

  // Searches upwards from the row `sure` for earlier data. Flawed rows count as data. A row such as "oops,2" could be a
  // title, so it counts only if a header stands above it.
  std::size_t first_row_of_data(std::size_t sure) const {
    const std::size_t cells = profiles_[sure].cells.size();
    std::size_t start = sure;
    for (std::size_t k = sure; k-- > 0;) {
      const Profile& row = profiles_[k];
      if (is_flawed_data(k, cells)) {
        start = k;
      } else if (row.cells.size() != cells || row.numbers == 0) {
        const bool header = row.cells.size() == cells && row.texts + (cells > 2 ? 1 : 0) >= cells;
        return header ? k + 1 : start;
      }
    }
    return start;
  }

  // Rows such as "12,5" are two whole numbers, or one with a decimal comma. With no sign of the latter they are two,
  // with two signs they are one, and with exactly one sign the file is refused as ambiguous.
  bool commas_are_decimal() const {
    const auto could_be_one_number = [](const Row& row) {
      return row.text.find_first_of(".\" ") == none && parse_cell(row.text, ',');
    };
    const auto rows = std::span(sample_).subspan(start_);
    if (outline_.delimiter != ',' || !std::ranges::all_of(rows, could_be_one_number)) return false;
    if (start_ > 0 && profiles_[start_ - 1].cells.size() == 2) return false;
    const auto lacks_a_comma = [](const Profile& row) { return row.cells.size() == 1; };
    const auto has_leading_zero = [](const Profile& row) {
      return row.cells.size() == 2 && row.cells[1].size() > 1 && row.cells[1].starts_with('0');
    };
    const bool one_name = start_ > 0 && !rows.front().after_gap && profiles_[start_ - 1].cells.size() == 1;
    const std::array signs{one_name, lower_case(path_.extension().string()) == ".tsv",
                           std::ranges::any_of(data(), lacks_a_comma), std::ranges::any_of(data(), has_leading_zero)};
    if (std::ranges::count(signs, true) == 1) {
      const Row& row = *std::ranges::find_if(rows, [](const Row& each) { return each.text.find(',') != none; });
      refuse_line(path_, row.line,
                  "'{}' may be two columns, or one number with a decimal comma; add a first line 'sep=,' for two "
                  "columns or 'sep=;' for one",
                  excerpt(row.text));
    }
    return std::ranges::count(signs, true) > 1;
  }

  // Takes the cells as the names where they match the columns, give or take empty ones at the end.
  bool try_names(Cells cells) {
    const Cells& first = profiles_[start_].cells;
    while (cells.size() > first.size() && cells.back().empty()) cells.pop_back();
    while (cells.size() < first.size() && first[cells.size()].empty()) cells.emplace_back();
    const auto filled = static_cast<std::size_t>(std::ranges::count_if(cells, [](auto cell) { return !cell.empty(); }));
    const bool padded_title = filled == 1 && profiles_[start_].filled > 1 && !cells.front().empty();
    if (cells.size() != first.size() || filled == 0 || padded_title) return false;
    for (const std::string_view cell : cells) outline_.names.push_back(name_in(cell));
    return true;
  }

  // Splits at tabs and at two or more spaces, so that names may contain single spaces: "m/z   Peak area".
  static Cells split_at_wide_gaps(std::string_view text) {
    Cells cells;
    for (std::size_t begin = text.find_first_not_of(" \t"); begin != none && cells.size() <= max_table_columns;) {
      std::size_t end = begin;
      while (end < text.size() && text[end] != '\t' && !text.substr(end).starts_with("  ")) ++end;
      cells.push_back(text.substr(begin, end - begin));
      begin = text.find_first_not_of(" \t", end);
    }
    return cells;
  }

  static bool starts_with_quote(const Row& row) { return trimmed(row.text).starts_with('"'); }

  // Whether the first row of data has a quoted first cell and a bare number, which is how R writes row names.
  bool has_quoted_row_names() const {
    const Row& row = sample_[start_];
    const Profile& profile = profiles_[start_];
    const auto is_bare_number = [&](std::string_view cell) {
      return kind_of(cell) == CellKind::number && *(cell.data() - 1) != '"';
    };
    return starts_with_quote(row) && std::any_of(profile.cells.begin() + 1, profile.cells.end(), is_bare_number);
  }

  // R's write.table gives the column of row names no cell in the header, which is therefore one cell short. Row names
  // are recognised by being quoted, being words, or counting 1, 2, ... Counting is no evidence between blanks or
  // commas, where the short row may be a title, or decimal commas may have split the numbers.
  bool try_names_after_row_names(const Row& row, const Profile& header) {
    if (header.cells.size() + 1 != width() || header.texts != header.cells.size() || sample_[start_].after_gap)
      return false;
    const bool are_counted = outline_.delimiter != any_blanks && outline_.delimiter != ',' && data().size() > 1 &&
                             data()[0].first == "1" && data()[1].first == "2";
    const bool are_words = header.cells.size() > 1 && profiles_[start_].starts_with_text;
    has_row_names_ = (starts_with_quote(row) && has_quoted_row_names()) || are_counted || are_words;
    if (!has_row_names_) return false;
    outline_.names.emplace_back();
    for (const std::string_view cell : header.cells) outline_.names.push_back(name_in(cell));
    return true;
  }

  void find_names() {
    std::size_t below = start_;
    while (below > 1 && is_under_header(profiles_[below - 1])) --below;
    if (below > 0) {
      const Row& row = sample_[below - 1];
      const Profile& header = profiles_[below - 1];
      const bool named =
          try_names(header.cells) || (outline_.delimiter == any_blanks && try_names(split_at_wide_gaps(row.text)));
      if (named) return check_header(below - 1);
      if (try_names_after_row_names(row, header)) return;
      if (!sample_[below].after_gap) check_title(row, header);
    }
    // numpy.savetxt writes its header as a comment.
    const std::string_view comment = sample_[start_].comment;
    const Profile commented(comment.substr(std::min(comment.find_first_not_of("#%/ "), comment.size())),
                            outline_.delimiter);
    if (commented.numbers == 0 && commented.filled > 1) try_names(commented.cells);
  }

  // Warns if row `k`, which was taken as the header, could instead be a damaged first row of data.
  void check_header(std::size_t k) {
    const Profile& header = profiles_[k];
    const bool has_numbers =
        header.cells.size() == width() && (header.numbers > 0 || (width() == 1 && starts_like_a_number(header.first)));
    const bool words_are_cells = outline_.delimiter == any_blanks && width() > 1;  // Then a title may match by chance.
    const bool has_a_rival = k > 0 && !words_are_cells && !sample_[k].after_gap && profiles_[k - 1].texts == width() &&
                             profiles_[k - 1].filled == width();
    if (!has_numbers && !has_a_rival) return;
    warn(sample_[k],
         fmt::format("this row was taken as the header, though {}: {}",
                     has_numbers ? "it has numbers" : "the row above could be one", excerpt(sample_[k].text)));
  }

  // Checks a row just above the data that does not match its columns. Between commas, too few names suggest that
  // decimal commas have split the numbers.
  void check_title(const Row& row, const Profile& title) {
    const std::size_t columns = profiles_[start_].filled;
    if (outline_.delimiter == ',' && title.filled > 1 && title.numbers == 0 && title.cells.size() < columns) {
      refuse_line(path_, row.line,
                  "the header names {} columns, but the next row has {}; put quotes around numbers that contain "
                  "commas, or start this line with # if it is a title",
                  title.cells.size(), columns);
    }
    if (title.filled > 1 || (outline_.delimiter == any_blanks && title.filled < columns)) {
      warn(row, fmt::format("this row does not match the {} columns below it and was skipped as a title: {}", columns,
                            excerpt(row.text)));
    }
  }

  // The first `known` rows are certainly data. A later row that starts with a word may be a footer, and is ignored.
  void find_used_columns(std::size_t known) {
    outline_.used.assign(width(), false);
    for (std::size_t column = 0; column < outline_.names.size(); ++column) {
      outline_.used[column] = !outline_.names[column].empty();
    }
    for (std::size_t k = 0; const Profile& row : data()) {
      if (k++ >= known && row.starts_with_text) continue;
      for (std::size_t column = 0; column < std::min(width(), row.cells.size()); ++column) {
        if (!row.cells[column].empty()) outline_.used[column] = true;
      }
    }
    for (std::size_t column = 0; column < width(); ++column) {
      if (outline_.used[column]) outline_.least_cells = column + 1;
    }
  }

  void find_label_columns() {
    outline_.labels.resize(width());
    std::vector<bool> other(width());
    for (std::size_t k = start_; k < start_ + std::min(data().size(), static_cast<std::size_t>(outline_.rows)); ++k) {
      const Cells& cells = profiles_[k].cells;
      for (std::size_t column = 0; column < std::min(width(), cells.size()); ++column) {
        if (other[column] || is_missing(cells[column])) continue;
        other[column] = !is_label(cells[column]) || kind_of(cells[column]) == CellKind::number;
        outline_.labels[column] = !other[column] && outline_.rows > 1;
      }
    }
    // R's write.csv gives the names of rows an empty cell in the header.
    const bool is_nameless = !outline_.names.empty() && outline_.names[0].empty();
    if (has_row_names_ || (is_nameless && has_quoted_row_names())) outline_.labels[0] = true;
  }

  // A row that could be data with a bad cell does not count as a footer, so that the reader reports the cell.
  bool is_footer(const Row& row) const {
    const Profile profile(row.text, outline_.delimiter);
    if (profile.numbers == 0 && is_under_header(profile) && profile.texts == profile.filled) return true;
    if (!profile.starts_with_text || starts_like_a_number(profile.first)) return false;
    const std::string label = lower_case(profile.first.substr(0, profile.first.find(':')));
    if (label == "end" || std::ranges::count(summary_words, label) > 0) return true;
    if (outline_.least_cells == 1) return row.after_gap || row.text.find(' ') != none;
    if (profile.texts == profile.filled) return true;
    return profile.cells.size() != width() && !profiles_[start_].starts_with_text &&
           profile.numbers < profiles_[start_].numbers;
  }

  // Removes the footer from the data, and gives its first row. A cursor only moves forwards, so each chunk is read
  // whole and then examined from its end.
  std::optional<Row> remove_footer() {
    std::optional<Row> first;
    std::vector<Row> last;
    for (; outline_.rows > 1; --outline_.rows, last.pop_back()) {
      if (last.empty()) {
        Rows chunk = outline_.chunks[(outline_.rows - 1) / rows_per_chunk];
        last.resize((outline_.rows - 1) % rows_per_chunk + 1);
        for (Row& row : last) row = chunk.next().value();
      }
      if (!is_footer(last.back())) break;
      first = last.back();
    }
    if (first) outline_.data.end_before(*first);
    return first;
  }

  void count_rows() {
    std::optional<Row> after_gap;
    Rows rows = outline_.data;
    outline_.chunks = {rows};
    while (const std::optional<Row> row = rows.next()) {
      if (row->after_gap && (outline_.rows > 0 || start_ > 0) && !after_gap) after_gap = row;
      if (++outline_.rows % rows_per_chunk == 0) outline_.chunks.push_back(rows);
    }
    const std::optional<Row> footer = remove_footer();
    if (footer) warn(*footer, fmt::format("the rows from here on were skipped as a footer: {}", excerpt(footer->text)));
    if (outline_.least_cells == 1 && after_gap && (!footer || after_gap->line < footer->line)) {
      warn(*after_gap, "empty rows, first above this one, were skipped; write NaN there if they are missing values");
    }
  }

  void refuse_narrow_row() const {
    Cells cells;
    Rows rows = outline_.data;
    while (const std::optional<Row> row = rows.next()) {
      split_cells(row->text, outline_.delimiter, cells);
      check_row_width(path_, outline_, *row, cells);
    }
  }

  const fs::path& path_;
  Outline outline_;
  std::vector<Row> sample_;        // The first rows.
  std::vector<Profile> profiles_;  // One for each row of the sample.
  std::size_t start_ = 0;          // The first row of data in the sample.
  bool has_row_names_ = false;
};

}  // namespace

Outline outline_table(const fs::path& path, std::string_view text) { return Outliner(path, text).finish(); }

void check_row_width(const fs::path& path, const Outline& outline, const Row& row, const Cells& cells) {
  bool fits = cells.size() >= outline.least_cells;
  for (std::size_t k = 0; k < cells.size() && fits; ++k) {
    fits = cells[k].empty() || (k < outline.used.size() && outline.used[k]);
  }
  if (fits) return;
  const bool cut_numbers = outline.delimiter == ',' || outline.delimiter == any_blanks;
  refuse_line(path, row.line, "the row has {} cell{}, but the table has {} column{}: {}; {}", cells.size(),
              cells.size() == 1 ? "" : "s", outline.least_cells, outline.least_cells == 1 ? "" : "s", excerpt(row.text),
              cut_numbers
                  ? "write NaN for a missing value, and put quotes around a number with a comma or a space in it"
                  : "give each row one cell for each column");
}

}  // namespace weft::formats
