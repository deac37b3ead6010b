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
  std::string_view first;  // That is not empty.
  bool starts_with_text = false;
  std::size_t filled = 0;
  std::size_t numbers = 0;
  std::size_t texts = 0;
};

/// Steps over Excel's way to state the delimiter, a first line such as "sep=;".
std::optional<char> take_stated_delimiter(Rows& rows);

std::vector<Row> take_sample(Rows rows);

/// The delimiter that makes the most rows all numbers. Where columns of text leave no such row, the first that finds
/// a number in most rows.
char vote_on_delimiter(const std::vector<Row>& sample);

}  // namespace weft::formats
