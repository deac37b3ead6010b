// A stable radix sort from the highest digit down, on keys whose order as unsigned integers is the values'. Each pass
// takes its digit from the range that the keys really span, so that even wide keys need only two or three.
#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <tuple>
#include <utility>
#include <vector>

#include "backends/cpu/run/collectives.hpp"
#include "backends/cpu/run/operations.hpp"
#include "backends/cpu/run/sorting_network.hpp"
#include "backends/cpu/run/vectorised.hpp"

namespace weft::cpu {
namespace {

// Items that the caches hold get about a bucket each. Others get no more buckets than can be written at full speed.
constexpr int max_cached_digit_bits = 13;
constexpr int max_digit_bits = 11;
constexpr std::int64_t max_inserted = 24;
constexpr std::int64_t block_length = 1 << 16;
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
    const Key bits = std::bit_cast<Key>(value);
    const Key magnitude = bits & ~sign;
    const Key minus = -(bits >> (8 * sizeof(T) - 1));
    const Key if_nan = -static_cast<Key>(magnitude > std::bit_cast<Key>(std::numeric_limits<T>::infinity()));
    return static_cast<Key>((sign + ((magnitude ^ minus) - minus)) | if_nan);
  }
}

template <class T>
auto key_of(const Placed<T>& item) {
  return key_of(item.value);
}

template <class Item>
WEFT_VECTORISED auto extreme_keys(const Item* items, std::int64_t count)
    -> std::pair<decltype(key_of(*items)), decltype(key_of(*items))> {
  auto least = key_of(items[0]);
  auto greatest = least;
  for (std::int64_t k = 1; k < count; ++k) {
    least = std::min(least, key_of(items[k]));
    greatest = std::max(greatest, key_of(items[k]));
  }
  return {least, greatest};
}

// `from` may be `to`. Most items are in place or one short of it, so the first exchange is made with no branch.
template <class Item>
void insertion_sort(const Item* from, Item* to, std::int64_t count) {
  if (count == 0) return;
  Item greatest = from[0];
  auto greatest_key = key_of(greatest);
  decltype(greatest_key) second_key = 0;
  for (std::int64_t k = 1; k < count; ++k) {
    const std::array<Item, 2> pair{greatest, from[k]};
    const auto new_key = key_of(pair[1]);
    const std::size_t lesser = new_key < greatest_key ? 1 : 0;
    const auto key = std::min(new_key, greatest_key);
    greatest = pair[1 - lesser];
    greatest_key = std::max(new_key, greatest_key);
    std::int64_t place = k - 1;
    if (key < second_key) {
      for (; place > 0 && key < key_of(to[place - 1]); --place) to[place] = to[place - 1];
    }
    to[place] = pair[lesser];
    second_key = std::max(second_key, key);
  }
  to[count - 1] = greatest;
}

// Moves the items into buckets by one digit, and gives the end of each. If all the keys are equal, it does neither.
template <class Item>
std::vector<std::int64_t> distribute(std::span<const Item> from, Item* to, Workers* workers) {
  using Key = decltype(key_of(from[0]));
  const std::int64_t length = workers != nullptr ? block_length : std::ssize(from);
  const std::int64_t blocks = ceil_divide(std::ssize(from), length);
  const auto for_each_block = [&](const auto& visit) {
    for_each_or_in_turn(workers, blocks, sort_work * static_cast<double>(from.size()), [&](std::int64_t block) {
      visit(block, from.subspan(block * length, std::min(length, std::ssize(from) - block * length)));
    });
  };
  std::vector<Key> extremes(2 * blocks);
  for_each_block([&](std::int64_t block, std::span<const Item> items) {
    std::tie(extremes[2 * block], extremes[2 * block + 1]) = extreme_keys(items.data(), std::ssize(items));
  });
  const Key least = std::ranges::min(extremes);
  const std::uint64_t range = std::ranges::max(extremes) - least;
  if (range == 0) return {};
  const int wanted_bits = static_cast<int>(std::bit_width(from.size())) + 1;
  const int bits = std::min(wanted_bits, std::ssize(from) <= block_length ? max_cached_digit_bits : max_digit_bits);
  const int shift = std::max(static_cast<int>(std::bit_width(range)) - bits, 0);
  const auto digit_of = [least, shift](const Item& item) { return static_cast<Key>(key_of(item) - least) >> shift; };

  const auto buckets = static_cast<std::int64_t>(range >> shift) + 1;
  std::vector<std::int64_t> places(blocks * buckets);
  for_each_block([&](std::int64_t block, std::span<const Item> items) {
    std::int64_t* __restrict const counts = &places[block * buckets];
    for (const Item& item : items) ++counts[digit_of(item)];
  });
  for (std::int64_t digit = 0, next = 0; digit < buckets; ++digit) {
    for (std::int64_t block = 0; block < blocks; ++block) next += std::exchange(places[block * buckets + digit], next);
  }
  for_each_block([&](std::int64_t block, std::span<const Item> items) {
    std::int64_t* __restrict const next = &places[block * buckets];
    for (const Item item : items) to[next[digit_of(item)]++] = item;
  });
  places.erase(places.begin(), places.end() - buckets);
  return places;
}

// `from` may be `sorted` or `spare`, which are as long.
template <class Item>
void sort_items(std::span<const Item> from, Item* sorted, Item* spare, Workers* workers) {
  if (std::ssize(from) <= max_inserted) return insertion_sort(from.data(), sorted, std::ssize(from));
  Item* const to = from.data() == spare ? sorted : spare;
  const std::vector<std::int64_t> ends = distribute(from, to, std::ssize(from) > block_length ? workers : nullptr);
  if (ends.empty() && from.data() != sorted) std::ranges::copy(from, sorted);

  // Neighbouring buckets of few items make one run, as no item there has far to go.
  std::vector<Span> runs;
  std::vector<Span> large;   // Each is sorted by one worker.
  std::vector<Span> shared;  // Each is sorted by all of them.
  for (std::int64_t begin = 0; const std::int64_t end : ends) {
    if (end - begin > max_inserted) {
      (workers != nullptr && end - begin > std::ssize(from) / (2 * workers->threads()) ? shared : large)
          .push_back({begin, end});
    } else if (!runs.empty() && runs.back().end == begin) {
      runs.back().end = end;
    } else {
      runs.push_back({begin, end});
    }
    begin = end;
  }
  const auto sort_part = [&](Span part, Workers* within) {
    sort_items<Item>({to + part.begin, to + part.end}, sorted + part.begin, spare + part.begin, within);
  };
  for (const Span run : runs) insertion_sort(to + run.begin, sorted + run.begin, run.length());
  for (const Span part : shared) sort_part(part, workers);
  for_each_or_in_turn(workers, std::ssize(large), 8 * sort_work * static_cast<double>(from.size()),
                      [&](std::int64_t k) { sort_part(large[k], nullptr); });
}

template <class T>
void sort_row(std::span<const T> row, T* sorted, Workers* workers) {
  const std::shared_ptr<std::byte> spare = allocate(row.size_bytes());
  sort_items(row, sorted, reinterpret_cast<T*>(spare.get()), workers);
}

template <class T>
void order_row(std::span<const T> row, std::int64_t* order, Workers* workers) {
  const std::shared_ptr<std::byte> memory = allocate(2 * row.size() * sizeof(Placed<T>));
  const std::span items(reinterpret_cast<Placed<T>*>(memory.get()), row.size());
  for (std::int64_t k = 0; k < std::ssize(row); ++k) items[k] = {row[k], k};
  sort_items<Placed<T>>(items, items.data(), items.data() + row.size(), workers);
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

void sort_stretch(const ir::Sort& sort, const WholeArrays& on, std::int64_t begin, std::int64_t end) {
  with_stored_type(on.type(sort.source), [&]<class T>(T) {
    const std::span row(on.elements<const T>(sort.source) + begin, end - begin);
    sort.gives_positions ? order_row(row, on.result<std::int64_t>() + begin, nullptr)
                         : sort_row(row, on.result<T>() + begin, nullptr);
  });
}

}  // namespace weft::cpu
