// Tables of numbers as text. Reading goes through these files in turn:
//
//   ../text_file   converts the bytes to UTF-8
//   lines          splits the text into rows, and a row into cells
//   cell           parses a cell as a number
//   sample         finds the delimiter from the first rows
//   outline        finds the header, and where the data start and end
//   reader         chooses the columns, finds the decimal mark, and fills the array
#pragma once

#include "formats/formats.hpp"

namespace weft::formats {

/// Gives float64 [rows, columns], or [rows] with one column. A missing value is NaN, with a warning. Whole numbers that
/// float64 would round are given as int64 or uint64, or refused if the table has other numbers too.
Contents read_table(const std::filesystem::path& path, const ReadOptions& options);

/// Refuses more than two axes.
void check_table(const std::filesystem::path& path, DType type, int rank);

/// A vector is one column. A complex column becomes a real and an imaginary one.
void write_table(AtomicFile& file, const Buffer& array, const Annotations& annotations);

}  // namespace weft::formats
