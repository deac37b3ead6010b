// Finding the table in a text: what parts its cells, what its columns are called, and which rows are data.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "formats/table/lines.hpp"

namespace weft::formats {

constexpr std::int64_t rows_in_a_stretch = 4096;

struct Outline {
  char delimiter = ',';
  Rows data;                       // Stands before the first row of data.
  std::int64_t rows = 0;           // Of data; a footer may follow them.
  std::vector<std::string> names;  // One for each column, or none.
  std::vector<bool> used;          // False for a nameless column that the first rows leave empty.
  std::vector<bool> labels;        // True for the rows' names, and where the first rows have words and no numbers.
  std::size_t least_cells = 0;     // That a row needs, to reach the last column that is used.
  std::vector<Rows> stretches;     // Each stands before a stretch of the data.
  std::vector<std::string> warnings;
};

/// Refuses a text that has no numbers, or that can be read in two ways. A row is left out in silence only where it
/// cannot be data.
Outline outline_table(const std::filesystem::path& path, std::string_view text);

/// Refuses a row that has too few cells, or something in a column that the table lacks.
void check_row_width(const std::filesystem::path& path, const Outline& outline, const Row& row, const Cells& cells);

}  // namespace weft::formats
