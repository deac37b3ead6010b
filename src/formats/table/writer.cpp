#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/dtype.hpp"
#include "base/text.hpp"
#include "formats/input_file.hpp"
#include "formats/table/cell.hpp"
#include "formats/table/lines.hpp"
#include "formats/table/table.hpp"

namespace weft::formats {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t max_number_width = 32;

// Escapes a column's name. A spreadsheet runs a cell that starts with = + - or @ as a formula, even in quotes, unless
// an apostrophe comes first. It may also split the name at a comma or a semicolon, so the same holds after those. An
// apostrophe also keeps a name from being read as a number. The name of a table's only column (`alone`) is quoted if it
// has spaces, which would otherwise be read as delimiters.
std::string header_cell(std::string spelt, bool alone) {
  std::ranges::replace_if(spelt, [](unsigned char letter) { return letter < ' '; }, ' ');
  const std::string_view name = trimmed(spelt);
  const CellKind kind = kind_of(name);
  bool guarded = kind == CellKind::number || kind == CellKind::missing || starts_with_spreadsheet_error(name);
  std::string cell = guarded ? "'" : "";
  for (const char letter : name) {
    if (!guarded && "=+-@"sv.find(letter) != none) cell += '\'';
    if (letter != ' ' && letter != '"') guarded = letter != ',' && letter != ';';
    cell.append(letter == '"' ? 2 : 1, letter);
  }
  const bool like_a_comment = cell.find_first_of("%/") == 0;
  const bool plain = cell.find_first_of(",;|\"#") == none && (!alone || cell.find(' ') == none) && !like_a_comment;
  return plain ? cell : '"' + cell + '"';
}

// The fewest digits that read back as the same T.
template <class T>
char* put_number(char* text, T value) {
  char* const end = text + max_number_width;
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(value)) return std::ranges::copy("nan"sv, text).out;
    const bool whole = std::abs(value) < 1e15 && value == std::trunc(value) && value != 0;
    return (whole ? std::to_chars(text, end, static_cast<std::int64_t>(value)) : std::to_chars(text, end, value)).ptr;
  } else {
    return std::to_chars(text, end, +value).ptr;
  }
}

template <class T>
void write_rows(AtomicFile& file, std::span<const T> values, std::size_t width, char delimiter) {
  std::array<char, 4096> block;
  char* next = block.data();
  std::size_t column = 0;
  for (const T value : values) {
    next = put_number(next, value);
    if (++column == width) column = 0;
    *next++ = column == 0 ? '\n' : delimiter;
    if (next + max_number_width >= &block.back())
      file.write(std::string_view(block.data(), std::exchange(next, block.data())));
  }
  file.write(std::string_view(block.data(), next));
}

std::vector<std::string> names_of_parts(const std::vector<std::string>& columns, std::int64_t width) {
  std::vector<std::string> names;
  for (std::int64_t k = 0; k < width; ++k) {
    for (const std::string_view part : {"real", "imag"}) {
      if (k < std::ssize(columns)) {
        names.push_back(fmt::format("{}_{}", columns[static_cast<std::size_t>(k)], part));
      } else {
        names.push_back(width == 1 ? std::string(part) : fmt::format("{}_{}", part, k + 1));
      }
    }
  }
  return names;
}

}  // namespace

TableWriter::TableWriter(AtomicFile& file, const std::vector<std::string>& columns)
    : file_(file),
      delimiter_(lower_case(file.path().extension().string()) == ".csv" ? ',' : '\t'),
      width_(columns.size()) {
  for (std::size_t k = 0; k < width_; ++k) {
    file_.write(header_cell(columns[k], width_ == 1) + (k + 1 == width_ ? '\n' : delimiter_));
  }
}

void TableWriter::append(const Buffer& rows) {
  if (rows.size() == 0) return;
  const auto width = static_cast<std::size_t>(rows.rank() == 2 ? rows.extents()[1] : 1);
  if (width_ == 0) width_ = width;
  if (is_complex(rows.dtype()) || rows.rank() > 2 || width != width_) {
    bug("{} has {} columns, but was given {} {}", file_.path().string(), width_, name_of(rows.dtype()),
        format_extents(rows.extents()));
  }
  with_type(rows.dtype(), [&]<class T>(T) { write_rows(file_, rows.values<T>(), width_, delimiter_); });
}

void check_table(const std::filesystem::path& path, DType /*type*/, int rank) {
  if (rank > 2) refuse_file(path, "a table has at most 2 axes, not {}; write .npy instead", rank);
}

void write_table(AtomicFile& file, const Buffer& array, const Annotations& annotations) {
  if (!is_complex(array.dtype())) return TableWriter(file, annotations.columns).append(array);
  const std::int64_t rows = array.rank() == 0 ? 1 : array.extents()[0];
  const std::int64_t width = array.rank() == 2 ? array.extents()[1] : 1;
  TableWriter(file, names_of_parts(annotations.columns, width))
      .append(Buffer::view(part_of(array.dtype()), {rows, 2 * width}, array.data()));
}

}  // namespace weft::formats
