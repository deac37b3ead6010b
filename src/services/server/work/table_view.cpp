#include <cmath>

#include "base/dtype.hpp"
#include "services/server/work/views.hpp"

namespace weft::server {
namespace {

constexpr std::int64_t table_rows = 200;
constexpr std::int64_t table_columns = 32;

// JSON has no infinity, and a browser's numbers have 53 bits. NaN becomes null.
template <class T>
Json cell_of(T value) {
  const auto number = static_cast<double>(value);
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  if constexpr (std::is_integral_v<T>) return std::abs(number) < 0x1p53 ? Json(number) : Json(std::to_string(value));
  return number;
}

}  // namespace

std::vector<double> as_numbers(const Buffer& array) {
  return with_type(part_of(array.dtype()), [&]<class T>(T) {
    const auto* const parts = reinterpret_cast<const T*>(array.data());
    if (!is_complex(array.dtype())) return std::vector<double>(parts, parts + array.size());
    std::vector<double> numbers(array.size());
    for (std::size_t k = 0; k < numbers.size(); ++k) numbers[k] = std::hypot(parts[2 * k], parts[2 * k + 1]);
    return numbers;
  });
}

Json table_view(const Buffer& array, const std::vector<std::string>& names) {
  const std::int64_t parts = is_complex(array.dtype()) ? 2 : 1;
  const std::int64_t columns = parts * (array.rank() > 1 ? array.extents().back() : 1);
  Json rows = Json::array();
  with_type(part_of(array.dtype()), [&]<class T>(T) {
    const auto* const values = reinterpret_cast<const T*>(array.data());
    for (std::int64_t at = 0; at < parts * array.size() && std::ssize(rows) < table_rows; at += columns) {
      Json& row = rows.emplace_back(Json::array());
      for (std::int64_t k = 0; k < std::min(columns, table_columns); ++k) row.push_back(cell_of(values[at + k]));
    }
  });
  std::vector<std::string> headings = std::ssize(names) == columns ? names : std::vector<std::string>();
  if (parts == 2) headings.clear();
  for (std::int64_t k = 0; parts == 2 && k < columns; ++k) headings.emplace_back(k % 2 == 0 ? "real" : "imaginary");
  headings.resize(std::min<std::size_t>(headings.size(), table_columns));
  return {{"view", "table"},
          {"rows", rows},
          {"columns", headings},
          {"all_rows", columns > 0 ? parts * array.size() / columns : 0}};
}

}  // namespace weft::server
