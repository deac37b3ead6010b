// Tables of numbers as text. Reading goes through these files in turn:
//
//   text_file      bytes into UTF-8
//   table_lines    text into rows, and rows into cells
//   table_cell     a cell into a number
//   table_sample   the delimiter
//   table_outline  the header, and where the data start and end
//   table_reader   the choice of columns, the decimal mark, and the array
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
