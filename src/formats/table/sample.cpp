#include "formats/table/sample.hpp"

#include <algorithm>
#include <array>

#include "formats/input_file.hpp"
#include "formats/table/cell.hpp"

namespace weft::formats {
namespace {

constexpr std::array candidates{'\t', ';', '|', ',', any_blanks};  // The earlier wins a tie.
constexpr std::size_t sample_rows = 2000;
constexpr std::size_t sample_bytes = std::size_t{1} << 20;
constexpr std::size_t least_sample_rows = 8;

}  // namespace

Profile::Profile(std::string_view row, char delimiter) {
  split_cells(row, delimiter, cells);
  for (const std::string_view cell : cells) {
    CellKind kind = kind_of(cell);
    // Otherwise "1,5 200,5" would be three numbers.
    if (delimiter == ',' && kind == CellKind::number && cell.find(' ') != none) kind = CellKind::text;
    if (kind != CellKind::empty && filled++ == 0) {
      first = cell;
      starts_with_text = kind == CellKind::text;
    }
    numbers += kind == CellKind::number ? 1 : 0;
    texts += kind == CellKind::text ? 1 : 0;
  }
}

std::optional<char> take_stated_delimiter(Rows& rows) {
  Rows after = rows;
  const std::optional<Row> row = after.next();
  if (!row || row->text.size() != 5 || lower_case(row->text.substr(0, 4)) != "sep=") return std::nullopt;
  rows = after;
  return row->text.back();
}

std::vector<Row> take_sample(Rows rows) {
  std::vector<Row> sample;
  for (std::size_t bytes = 0; sample.size() < (bytes < sample_bytes ? sample_rows : least_sample_rows);) {
    const std::optional<Row> row = rows.next();
    if (!row) break;
    bytes += sample.emplace_back(*row).text.size();
  }
  return sample;
}

char vote_on_delimiter(const std::vector<Row>& sample) {
  std::array<std::size_t, candidates.size()> clean{};  // For each candidate, the rows that have only numbers.
  std::array<std::size_t, candidates.size()> mixed{};  // The rows that have at least one number.
  for (const Row& row : sample) {
    bool claimed = false;  // A row of one cell votes for blanks, unless another delimiter splits it into numbers.
    for (std::size_t k = 0; k < candidates.size(); ++k) {
      if (candidates[k] != any_blanks && row.text.find(candidates[k]) == none) continue;
      const Profile profile(row.text, candidates[k]);
      if (profile.cells.size() < 2 && (claimed || candidates[k] != any_blanks)) continue;
      claimed = claimed || profile.all_numbers();
      clean[k] += profile.all_numbers() ? 1 : 0;
      mixed[k] += profile.numbers > 0 ? 1 : 0;
    }
  }
  const auto* winner = std::ranges::max_element(clean);
  if (*winner > 0) return candidates.at(static_cast<std::size_t>(winner - clean.begin()));
  const std::size_t most = std::ranges::max(mixed);
  winner = std::ranges::find_if(mixed, [&](std::size_t votes) { return 2 * votes > most; });
  return most == 0 ? any_blanks : candidates.at(static_cast<std::size_t>(winner - mixed.begin()));
}

}  // namespace weft::formats
