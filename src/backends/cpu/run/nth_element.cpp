// A long row is narrowed as in Floyd and Rivest's algorithm: a sample gives two values that all but surely bracket the
// wanted ranks, and one parallel pass counts what lies below them and collects what lies between. The sample affects
// only the speed: if the bracket misses, the whole row is searched.
#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "backends/cpu/run/collectives.hpp"
#include "backends/cpu/run/operations.hpp"
#include "backends/cpu/run/sorting_network.hpp"
#include "backends/cpu/run/vectorised.hpp"

namespace weft::cpu {
namespace {

constexpr std::int64_t min_sampled_length = 4096;
constexpr std::int64_t block_length = 1 << 16;
constexpr double work_per_element = 16;

template <class T>
using Pair = std::array<T, 2>;

// The two ranks are equal or adjacent.
using Ranks = Pair<std::int64_t>;

template <class T>
Pair<T> select_in_copy(std::span<const T> row, Ranks ranks) {
  if (const auto nan = std::ranges::find_if(row, is_nan<T>); nan != row.end()) return {*nan, *nan};
  std::vector<T> copy(row.begin(), row.end());
  std::ranges::nth_element(copy, copy.begin() + ranks[0]);
  return {copy[ranks[0]], *std::min_element(copy.begin() + ranks[1], copy.end())};
}

// Counts a block's values against a bracket [low, high], and collects those strictly inside. Ties with its ends are
// only counted, so that a row of mostly zeros is quick too.
template <class T>
struct Tally {
  std::int64_t below = 0;
  std::int64_t up_to_low = 0;
  std::int64_t up_to_high = 0;
  std::int64_t above = 0;
  std::vector<T> between;
};

template <class T>
WEFT_VECTORISED Tally<T> tally(std::span<const T> block, T low, T high) {
  constexpr std::size_t group = 2048;
  Tally<T> result;
  std::array<T, group> kept;
  for (; !block.empty(); block = block.subspan(std::min(group, block.size()))) {
    const std::span<const T> values = block.first(std::min(group, block.size()));
    int below = 0;
    int up_to_low = 0;
    int up_to_high = 0;
    int above = 0;
    for (const T value : values) {
      below += static_cast<int>(value < low);
      up_to_low += static_cast<int>(value <= low);
      up_to_high += static_cast<int>(value <= high);
      above += static_cast<int>(value > high);
    }
    std::size_t count = 0;
    for (const T value : values) {
      kept[count] = value;
      count += static_cast<std::size_t>(value > low) & static_cast<std::size_t>(value < high);
    }
    result.below += below;
    result.up_to_low += up_to_low;
    result.up_to_high += up_to_high;
    result.above += above;
    result.between.insert(result.between.end(), kept.begin(), kept.begin() + count);
  }
  return result;
}

// Four standard deviations to either side of where the rank should fall in a sample.
template <class T>
Pair<T> bracket(std::span<const T> row, std::int64_t rank) {
  const auto length = static_cast<double>(row.size());
  const auto size = static_cast<std::int64_t>(std::cbrt(length * length) / 2);
  std::minstd_rand random;
  std::vector<T> sample(size);
  const std::int64_t stratum = std::ssize(row) / size;
  for (std::int64_t k = 0; k < size; ++k) sample[k] = row[k * std::ssize(row) / size + random() % stratum];
  std::ranges::replace_if(sample, is_nan<T>, T{});

  const auto centre = static_cast<std::int64_t>(static_cast<double>(rank) / length * static_cast<double>(size));
  const auto margin = static_cast<std::int64_t>(2 * std::sqrt(size)) + 1;
  const auto low = sample.begin() + std::max<std::int64_t>(centre - margin, 0);
  const auto high = sample.begin() + std::min(centre + margin, size - 1);
  std::ranges::nth_element(sample, low);
  std::nth_element(low + 1, high, sample.end());
  return {*low, *high};
}

// `workers` is null where the rows themselves are run in parallel.
template <class T>
Pair<T> select_in_row(std::span<const T> row, Ranks ranks, Workers* workers) {
  if (std::ssize(row) < min_sampled_length) return select_in_copy(row, ranks);
  const Pair<T> ends = bracket(row, ranks[0]);
  std::vector<Tally<T>> tallies(ceil_divide(std::ssize(row), block_length));
  const auto count_block = [&](std::int64_t k) {
    tallies[k] = tally(row.subspan(k * block_length, std::min(block_length, std::ssize(row) - k * block_length)),
                       ends[0], ends[1]);
  };
  for_each_or_in_turn(workers, std::ssize(tallies), work_per_element * static_cast<double>(row.size()), count_block);

  Tally<T> all;
  for (const Tally<T>& each : tallies) {
    all.below += each.below;
    all.up_to_low += each.up_to_low;
    all.up_to_high += each.up_to_high;
    all.above += each.above;
    all.between.insert(all.between.end(), each.between.begin(), each.between.end());
  }
  const bool has_nan = all.up_to_high + all.above != std::ssize(row);
  if (has_nan || ranks[0] < all.below || ranks[1] >= all.up_to_high) return select_in_copy(row, ranks);

  const std::int64_t count = std::ssize(all.between);
  const auto inner = [&](std::int64_t rank) { return std::clamp<std::int64_t>(rank - all.up_to_low, 0, count - 1); };
  Pair<T> result = count > 0 ? select_in_row<T>(all.between, {inner(ranks[0]), inner(ranks[1])}, workers) : ends;
  for (std::size_t k = 0; k < 2; ++k) {
    if (ranks[k] < all.up_to_low) result[k] = ends[0];
    if (ranks[k] >= all.up_to_low + count) result[k] = ends[1];
  }
  return result;
}

template <class T>
void select_rows(const T* source, std::int64_t rows, std::int64_t length, std::int64_t rank, Pair<T*> results,
                 Workers& workers) {
  const Ranks ranks{std::max<std::int64_t>(std::min(rank, length - 1), 0),
                    std::max<std::int64_t>(std::min(rank, length - 2), -1) + 1};
  const auto store = [&](std::int64_t row, const Pair<T>& pair) {
    results[0][row] = pair[0];
    results[1][row] = pair[1];
  };
  const auto select_alone = [&](std::int64_t row, Workers* within = nullptr) {
    store(row, length > 0 ? select_in_row(std::span(source + row * length, length), ranks, within) : Pair<T>{});
  };
  if (!SortingNetwork::takes(length))
    return for_each_row(workers, rows, work_per_element * static_cast<double>(length), select_alone);
  const auto pick = [&](std::int64_t row, const auto& sorted) { store(row, {sorted(ranks[0]), sorted(ranks[1])}); };
  SortingNetwork::sort_rows(source, rows, length, workers, pick, select_alone);
}

}  // namespace

void launch(const ir::NthElement& nth, const WholeArrays& on) {
  const std::size_t last = on.rank(nth.source) - 1;
  with_stored_type(on.type(nth.source), [&]<class T>(T) {
    select_rows(on.elements<const T>(nth.source), on.count(nth.source, 0, last), on.count(nth.source, last, last + 1),
                on.size(nth.rank), Pair<T*>{on.result<T>(0), on.result<T>(1)}, on.workers);
  });
}

}  // namespace weft::cpu
