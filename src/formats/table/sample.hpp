// The first rows of a table, and the delimiter that they show.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/table/lines.hpp"

namespace weft::formats {

/// What a row holds when it is split at one delimiter.
struct Profile {
  Profile(std::string_view row, char delimiter);

  bool all_numbers() const { return numbers > 0 && texts == 0; }

  Cells cells;
  std::string_view first;         // The first cell that is not empty.
  bool starts_with_text = false;  // Whether that cell is text.
  std::size_t filled = 0;         // Cells that are not empty: numbers, texts and words such as NA.
  std::size_t numbers = 0;
  std::size_t texts = 0;
};

/// If the first row states the delimiter, as Excel's "sep=;" does, skips that row and gives the delimiter.
std::optional<char> take_stated_delimiter(Rows& rows);

/// The first 2,000 rows, or fewer if they are very long.
std::vector<Row> take_sample(Rows rows);

/// The delimiter that splits the most rows into numbers only. A table with a column of text has no such row. It gets
/// the first delimiter that finds a number in over half as many rows as the best one does.
char vote_on_delimiter(const std::vector<Row>& sample);

}  // namespace weft::formats
