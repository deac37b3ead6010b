// A radix sort from the lowest digit up, which is stable, on keys whose order as unsigned integers is the values'.
#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>
#include <vector>

#include "backends/cpu/run/collectives.hpp"
#include "backends/cpu/run/operations.hpp"
#include "backends/cpu/run/sorting_network.hpp"

namespace weft::cpu {
namespace {

constexpr int digit_bits = 8;
constexpr std::size_t radix = std::size_t{1} << digit_bits;
constexpr std::int64_t min_radix_length = 128;
constexpr std::int64_t block_length = 1 << 17;
constexpr double sort_work = 32;

template <class T>
struct Placed {
  T value;
  std::int64_t position;
};

// The two zeros have one key, and every NaN the greatest.
template <Element T>
auto key_of(T value) {
  using Key = std::make_unsigned_t<
      std::conditional_t<std::is_integral_v<T>, T, std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>>>;
  constexpr Key sign = Key{1} << (8 * sizeof(T) - 1);
  if constexpr (std::is_integral_v<T>) {
    return static_cast<Key>(static_cast<Key>(value) ^ (std::is_signed_v<T> ? sign : 0));
  } else {
    const Key bits = std::bit_cast<Key>(value + 0);
    const Key key = bits ^ (-(bits >> (8 * sizeof(T) - 1)) | sign);
    return is_nan(value) ? std::numeric_limits<Key>::max() : key;
  }
}

template <class T>
auto key_of(const Placed<T>& item) {
  return key_of(item.value);
}

// Returns false, and moves nothing, where all the items have the same digit.
template <class Item>
bool sort_by_digit(std::span<const Item> from, Item* to, int shift, Workers* workers) {
  const std::int64_t blocks = ceil_divide(std::ssize(from), block_length);
  std::vector<std::array<std::int64_t, radix>> places(blocks);
  const auto for_each_item = [&](const auto& visit) {
    for_each_or_in_turn(workers, blocks, sort_work * static_cast<double>(from.size()), [&](std::int64_t block) {
      std::array<std::int64_t, radix> own = places[block];
      for (const Item& item :
           from.subspan(block * block_length, std::min(block_length, std::ssize(from) - block * block_length))) {
        visit(item, own[key_of(item) >> shift & (radix - 1)]++);
      }
      places[block] = own;
    });
  };
  for_each_item([](const Item&, std::int64_t) {});
  std::int64_t next = 0;
  for (std::size_t digit = 0; digit < radix; ++digit) {
    const std::int64_t first = next;
    for (auto& counts : places) next += std::exchange(counts[digit], next);
    if (next - first == std::ssize(from)) return false;
  }
  for_each_item([to](const Item& item, std::int64_t place) { to[place] = item; });
  return true;
}

template <class Item>
void sort_items(std::span<Item> items, Workers* workers) {
  if (std::ssize(items) < min_radix_length) {
    std::ranges::stable_sort(items, {}, [](const Item& item) { return key_of(item); });
    return;
  }
  const std::shared_ptr<std::byte> spare = allocate(items.size_bytes());
  Item* from = items.data();
  Item* to = reinterpret_cast<Item*>(spare.get());
  for (int shift = 0; shift < std::numeric_limits<decltype(key_of(*from))>::digits; shift += digit_bits) {
    if (sort_by_digit<Item>({from, items.size()}, to, shift, workers)) std::swap(from, to);
  }
  if (from != items.data()) std::copy_n(from, items.size(), items.data());
}

template <class T>
void sort_row(std::span<const T> row, T* sorted, Workers* workers) {
  std::ranges::copy(row, sorted);
  sort_items(std::span(sorted, row.size()), workers);
}

template <class T>
void order_row(std::span<const T> row, std::int64_t* order, Workers* workers) {
  const std::shared_ptr<std::byte> memory = allocate(row.size() * sizeof(Placed<T>));
  const std::span items(reinterpret_cast<Placed<T>*>(memory.get()), row.size());
  for (std::int64_t k = 0; k < std::ssize(row); ++k) items[k] = {row[k], k};
  sort_items(items, workers);
  std::ranges::transform(items, order, &Placed<T>::position);
}

template <class T>
void sort_all(const ir::Sort& sort, const WholeArrays& on) {
  const std::size_t last = on.rank(sort.source) - 1;
  const std::int64_t length = on.count(sort.source, last, last + 1);
  const std::int64_t rows = on.count(sort.source, 0, last);
  const T* const source = on.elements<const T>(sort.source);
  const auto sort_alone = [&](std::int64_t row, Workers* within = nullptr) {
    const std::span<const T> elements(source + row * length, length);
    sort.gives_positions ? order_row(elements, on.result<std::int64_t>() + row * length, within)
                         : sort_row(elements, on.result<T>() + row * length, within);
  };
  if (sort.gives_positions || !SortingNetwork::takes(length))
    return for_each_row(on.workers, rows, sort_work * static_cast<double>(length), sort_alone);
  const auto store = [length, result = on.result<T>()](std::int64_t row, const auto& sorted) {
    for (std::int64_t k = 0; k < length; ++k) result[row * length + k] = sorted(k);
  };
  SortingNetwork::sort_rows(source, rows, length, on.workers, store, sort_alone);
}

}  // namespace

void launch(const ir::Sort& sort, const WholeArrays& on) {
  with_stored_type(on.type(sort.source), [&]<class T>(T) { sort_all<T>(sort, on); });
}

}  // namespace weft::cpu
