// Finding the table in a text: what separates its cells, what its columns are called, and which rows are data.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "formats/table/lines.hpp"

namespace weft::formats {

/// The data are divided into chunks of this many rows, which threads read independently.
constexpr std::int64_t rows_per_chunk = 4096;

struct Outline {
  char delimiter = ',';
  Rows data;                       // The rows of data, without the header and the footer.
  std::int64_t rows = 0;           // How many there are.
  std::vector<std::string> names;  // One for each column, or none.
  std::vector<bool> used;          // False for a column that has no name and is empty in the first rows.
  std::vector<bool> labels;        // True for a column of row names, or one that has only words in the first rows.
  std::size_t least_cells = 0;     // The cells that a row needs to reach the last used column.
  std::vector<Rows> chunks;        // A cursor at the start of each chunk.
  std::vector<std::string> warnings;
};

/// Refuses a text that has no numbers, or that can be read in two ways. Warns of every skipped row that could
/// be data.
Outline outline_table(const std::filesystem::path& path, std::string_view text);

/// Refuses a row that has too few cells, or something in a column that the table lacks.
void check_row_width(const std::filesystem::path& path, const Outline& outline, const Row& row, const Cells& cells);

}  // namespace weft::formats
