#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <numeric>
#include <sstream>
#include <system_error>
#include <utility>
#include <vector>

namespace weft {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t k = 1; k < row.size(); ++k) {
      const std::size_t replaced = diagonal + (letter == to[k - 1] ? 0 : 1);
      diagonal = std::exchange(row[k], std::min({replaced, row[k] + 1, row[k - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string format_extents(std::span<const std::int64_t> extents) {
  return fmt::format("[{}]", fmt::join(extents, ", "));
}

std::string format_bytes(std::size_t bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double amount = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  return fmt::format("{:.1f} {}", amount, units.at(unit));
}

std::string describe_errno(int code) { return std::generic_category().message(code); }

std::vector<std::string> split_at_commas(const std::string& text) {
  std::vector<std::string> fields;
  std::istringstream stream(text + ",");
  for (std::string field; std::getline(stream, field, ',');) fields.push_back(field);
  return fields;
}

std::vector<std::string> words_in(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

std::string shell_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

void print_warning(std::string_view message) { fmt::print(stderr, "weft: warning: {}\n", message); }

std::string unknown_name(std::string_view kind, std::string_view name, std::span<const std::string> known) {
  std::string message = fmt::format("unknown {} '{}'", kind, name);
  if (known.empty()) return message + "; there are none";
  const auto nearest = std::ranges::min_element(known, {}, [&](const auto& each) { return edit_distance(name, each); });
  if (edit_distance(name, *nearest) <= 2) message += fmt::format(" (did you mean '{}'?)", *nearest);
  return message + fmt::format("; choose from {}", fmt::join(known, ", "));
}

}  // namespace weft
