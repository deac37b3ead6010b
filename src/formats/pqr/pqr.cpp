// An atom's line is
//
//   ATOM serial name residue [chain] number[insertion] x y z charge radius [element]
//
// Writers disagree on the columns, and the labels may be absent or touch, so the five numbers are counted from the
// end. A lost or extra field would then shift them unnoticed; checking that the residue's number comes just before
// them prevents that.
#include "formats/pqr/pqr.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "formats/input_file.hpp"
#include "formats/limits.hpp"
#include "formats/text_file.hpp"

namespace weft::formats {
namespace {

using Fields = std::vector<std::string_view>;

constexpr std::string_view field_gaps = " \t";
constexpr std::array<std::string_view, 5> quantities{"x", "y", "z", "charge", "radius"};
constexpr std::size_t max_label_fields =
    8;  // With an alternate location and an insertion code. More means two joined lines.

// The PDB's fixed columns, from 0: where the decimal points stand, and where each coordinate ends.
constexpr std::array<std::size_t, 3> coordinate_points{34, 42, 50};
constexpr std::array<std::size_t, 3> coordinate_ends{38, 46, 54};
constexpr std::array<std::size_t, 2> occupancy_and_temperature_points{57, 63};
constexpr std::size_t temperature_end = 66;

bool is_letter(char letter) { return (letter >= 'A' && letter <= 'Z') || (letter >= 'a' && letter <= 'z'); }
bool has_point(std::string_view field) { return field.find('.') != std::string_view::npos; }

bool has_points_at(std::string_view line, std::span<const std::size_t> columns) {
  return std::ranges::all_of(columns, [&](std::size_t at) { return at < line.size() && line[at] == '.'; });
}

// Whether the line has a PDB file's occupancy, from 0.00 to 1.00, and temperature factor after its coordinates.
bool looks_like_pdb(std::string_view line) {
  if (!has_points_at(line, coordinate_points) || !has_points_at(line, occupancy_and_temperature_points)) return false;
  if (line.size() > temperature_end && is_digit(line[temperature_end])) return false;
  const std::string_view occupancy = line.substr(coordinate_ends.back());
  return occupancy.starts_with("  0.") || occupancy.starts_with("  1.00");
}

// "N", "ZN", or with a formal charge "O1-".
bool is_element(std::string_view field) {
  if (field.size() > 2 && (field.ends_with('+') || field.ends_with('-'))) field.remove_suffix(2);
  return field.size() <= 2 && std::ranges::all_of(field, is_letter);
}

// A chain or an insertion code may adjoin the number, as in "A1000" and "52B". Stars mean it was too wide to print.
bool is_residue_number(std::string_view field) {
  return !has_point(field) && field.find_first_of("0123456789*") != std::string_view::npos;
}

bool ends_with_residue_number(std::span<const std::string_view> labels) {
  const bool loose_insertion_code = !labels.empty() && labels.back().size() == 1 && is_letter(labels.back().front());
  if (loose_insertion_code) labels = labels.first(labels.size() - 1);
  return labels.size() >= 3 && is_residue_number(labels.back());
}

// Whether an integer in x's position may really be the residue number, on a line that has lost a field. The label
// before it would then be a residue name such as "DC5", or a chain named by a digit.
bool x_may_be_a_label(std::string_view last_label, std::span<const std::string_view> numbers) {
  if (has_point(numbers.front())) return false;
  return !std::ranges::all_of(last_label, is_digit) || std::ranges::all_of(numbers.subspan(1), has_point);
}

// Splits at blanks, and before a minus sign that touches the previous number.
void append_fields(std::string_view text, Fields& fields) {
  for (std::size_t begin = text.find_first_not_of(field_gaps); begin < text.size();) {
    const std::size_t word_end = std::min(text.find_first_of(field_gaps, begin), text.size());
    std::size_t end = begin + 1;
    while (end < word_end && !(text[end] == '-' && is_digit(text[end - 1]) && end + 1 < word_end)) ++end;
    fields.push_back(text.substr(begin, end - begin));
    begin = text.find_first_not_of(field_gaps, end);
  }
}

Fields split_fields(std::string_view line) {
  Fields fields;
  append_fields(line, fields);
  // Positive numbers with no gap, as in "999.0001000.000", can be split only at the PDB's fixed columns.
  const bool touching = std::ranges::any_of(fields, [](auto field) { return std::ranges::count(field, '.') > 1; });
  if (touching && has_points_at(line, coordinate_points) && line.size() > coordinate_ends.back()) {
    fields.clear();
    std::size_t begin = 0;
    for (const std::size_t end : coordinate_ends) {
      append_fields(line.substr(begin, end - begin), fields);
      begin = end;
    }
    append_fields(line.substr(begin), fields);
  }
  if (!fields.empty() && is_element(fields.back())) fields.pop_back();
  return fields;
}

std::optional<float> parse_number(std::string_view field) {
  if (field.starts_with('+') && !field.starts_with("+-")) field.remove_prefix(1);
  float value = 0;
  const auto [end, error] = fast_float::from_chars(field.data(), field.data() + field.size(), value);
  if (error != std::errc() || end != field.data() + field.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

// Finds an atom whose record name is damaged, which would otherwise be skipped as some other record.
bool resembles_an_atom(std::string_view line) {
  const std::string_view first_word = line.substr(0, line.find_first_of(field_gaps));
  if (first_word.find("ATOM") != std::string_view::npos || first_word.find("HETATM") != std::string_view::npos)
    return true;
  const Fields fields = split_fields(line);
  return fields.size() > quantities.size() &&
         std::ranges::all_of(std::span(fields).last(quantities.size()),
                             [](auto field) { return has_point(field) && parse_number(field); });
}

class PqrParser {
 public:
  explicit PqrParser(const std::filesystem::path& path) : path_(path) {}

  void parse_line(std::string_view line) {
    ++line_number_;
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    line.remove_prefix(std::min(line.find_first_not_of(field_gaps), line.size()));
    const std::string record = lower_case(line.substr(0, 6));
    if (record.starts_with("atom") || record == "hetatm") {
      parse_atom(line);
    } else if (record.substr(0, record.find_first_of(field_gaps)) == "model") {
      if (++models_ > 1) refuse_line(path_, line_number_, "a second MODEL starts here; keep one model in the file");
    } else if (!may_hold_numbers(record) && resembles_an_atom(line)) {
      refuse_line(path_, line_number_, "this looks like an atom but does not start with ATOM or HETATM: {}",
                  excerpt(line));
    }
  }

  Buffer finish() const {
    if (values_.empty()) refuse_file(path_, "the file has no atoms: no line starts with ATOM or HETATM");
    // Refuse only if every line looks like PDB, since some programs write charges in the occupancy's columns.
    if (all_like_pdb_) refuse_pdb();
    return Buffer::copy_of(values_, {std::ssize(values_) / 4, 4});
  }

 private:
  static bool may_hold_numbers(std::string_view record) {
    return record == "remark" || record == "cryst1" || record == "sigatm" || record.starts_with('#');
  }

  void parse_atom(std::string_view line) {
    all_like_pdb_ = all_like_pdb_ && looks_like_pdb(line);
    const Fields fields = split_fields(line);
    if (fields.size() <= quantities.size()) refuse_atom(line, "a field is missing");
    const auto numbers = std::span(fields).last(quantities.size());
    const auto labels = std::span(fields).first(fields.size() - quantities.size());

    std::array<float, quantities.size()> atom{};
    for (std::size_t k = atom.size(); k-- > 0;) {
      const std::optional<float> value = parse_number(numbers[k]);
      if (!value) refuse_atom(line, fmt::format("'{}' is not a number for {}", excerpt(numbers[k]), quantities[k]));
      atom[k] = *value;
    }
    if (labels.size() > max_label_fields || !ends_with_residue_number(labels) ||
        x_may_be_a_label(labels.back(), numbers)) {
      refuse_atom(line, "a field is missing or extra");
    }
    if (atom.back() < 0) refuse_atom(line, "the radius is negative");
    values_.insert(values_.end(), atom.begin(), atom.end() - 1);
  }

  [[noreturn]] void refuse_atom(std::string_view line, std::string_view cause) const {
    if (all_like_pdb_) refuse_pdb();
    const bool only_coordinates =
        has_points_at(line, coordinate_points) && !has_point(line.substr(coordinate_points.back() + 1));
    refuse_line(path_, line_number_, "{}; expected the residue number, then x y z charge radius, in: {}",
                only_coordinates ? "the atom has no charge, as in a PDB file" : cause, excerpt(line));
  }

  [[noreturn]] void refuse_pdb() const {
    refuse_file(path_,
                "this looks like a PDB file, which has no charges: occupancies and temperature factors follow the "
                "coordinates; make a PQR file with pdb2pqr, or if they are charges give them three decimals");
  }

  const std::filesystem::path& path_;
  std::uint64_t line_number_ = 0;
  int models_ = 0;
  bool all_like_pdb_ = true;
  std::vector<float> values_;
};

}  // namespace

Buffer read_pqr(const std::filesystem::path& path) {
  const std::string text = read_text_file(path, "PQR", max_pqr_bytes);
  PqrParser parser(path);
  for (std::string_view rest = text; !rest.empty();) parser.parse_line(take_line(rest));
  return parser.finish();
}

}  // namespace weft::formats
