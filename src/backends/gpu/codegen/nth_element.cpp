// Radix select, a byte at a time from the highest, on keys that sort as unsigned integers in the values' order. In each
// round, work-groups count the candidates by their next byte, and a second launch picks the byte that holds the rank.
// Short rows are sorted instead.
#include "backends/gpu/codegen/kernels.hpp"
#include "backends/gpu/codegen/sort.hpp"

namespace weft::gpu {
namespace {

constexpr std::int64_t max_sorted_length = 4096;
constexpr std::int64_t max_select_blocks = 256;
constexpr std::int64_t bins = 257;  // The last counts NaN.

// Each row has two searches, for the low and the high rank. A search's state is the key prefix found so far, and the
// wanted rank among the keys with that prefix.
constexpr std::string_view count_form = R"(
  LOCAL u32 bins[257];
  const idx search = GROUP / blocks;
  const $K found = is_first ? 0 : ($K)states[2 * search];
  for (i32 k = THREAD; k < 257; k += THREADS) bins[k] = 0;
  BARRIER();
  const idx share = (length + blocks - 1) / blocks;
  const idx begin = GROUP % blocks * share;
  const idx end = MIN(begin + share, length);
  for (idx first = begin; first < end; first += THREADS) {
    const $T x = source[search / 2 * length + MIN(first + THREAD, end - 1)];
    const $K key = ($K)($key) >> shift;
    const i32 bin = first + THREAD >= end ? -1 : x != x ? 256 : key >> 8 == found ? (i32)(key & 255) : -1;
    $countBin
  }
  BARRIER();
  for (i32 k = THREAD; k < 257; k += THREADS) counts[GROUP * 257 + k] = bins[k];)";

constexpr std::string_view pick_form = R"(
  LOCAL u64 bins[257];
  for (i32 k = THREAD; k < 257; k += THREADS) {
    u64 total = 0;
    for (idx block = 0; block < blocks; ++block) total += counts[(GROUP * blocks + block) * 257 + k];
    bins[k] = total;
  }
  BARRIER();
  if (THREAD == 0) {
    u64 left = is_first ? (u64)(GROUP % 2 == 0 ? low_rank : high_rank) : states[2 * GROUP + 1];
    i32 digit = 0;
    while (digit < 255 && left >= bins[digit]) left -= bins[digit++];
    const u64 key = (is_first ? 0 : states[2 * GROUP] << 8) | (u64)digit;
    states[2 * GROUP] = key;
    states[2 * GROUP + 1] = left;
    const $T x = bins[256] > 0 ? $nan : $value;
    if (GROUP % 2 == 0) low[GROUP / 2] = x; else high[GROUP / 2] = x;
  })";

constexpr std::string_view from_sorted_form = R"(
  const $T last = length > 0 ? sorted[w * length + length - 1] : 0;
  low[w] = length == 0 || last != last ? last : sorted[w * length + low_rank];
  high[w] = length == 0 || last != last ? last : sorted[w * length + high_rank];)";

}  // namespace

void write(const ir::NthElement& nth, Script& script) {
  const std::size_t last = script.rank(nth.source) - 1;
  const Size rows = script.count(nth.source, 0, last);
  const Size length = script.count(nth.source, last, last + 1);
  const Size rank = most(least(script.size(nth.rank), length - 1), -1);
  Blanks blanks = key_blanks(script.type(nth.source));
  blanks.emplace("countBin", count_bin_form);
  const Arguments results{
      {{"low", script.result(0)}, {"high", script.result(1)}},
      {},
      {{"length", length}, {"low_rank", most(rank, 0)}, {"high_rank", least(rank + 1, length - 1)}}};

  script.when(length < max_sorted_length + 1, [&] {
    Arguments arguments = results;
    arguments.read = {{"sorted", merge_sort(script, nth.source, false).values}};
    script.for_each(rows, arguments, fill(from_sorted_form, blanks));
  });

  script.when(length > max_sorted_length, [&] {
    const Size blocks = script.hold(least(length / max_sorted_length, max_select_blocks));
    const ir::ArrayId counts = script.scratch(DType::uint32, 2 * rows * blocks * bins);
    const ir::ArrayId states = script.scratch(DType::uint64, 4 * rows);
    const auto top = static_cast<std::int64_t>(8 * size_of(script.type(nth.source)) - 8);
    const Size shift = script.hold(top);
    script.repeat_while(shift > -1, [&] {
      script.dispatch(2 * rows * blocks,
                      {{{"counts", counts}},
                       {{"source", nth.source}, {"states", states}},
                       {{"length", length}, {"blocks", blocks}, {"shift", shift}, {"is_first", equal(shift, top)}}},
                      fill(count_form, blanks));
      Arguments arguments = results;
      arguments.written.emplace_back("states", states);
      arguments.read = {{"counts", counts}};
      arguments.numbers.insert(arguments.numbers.end(), {{"blocks", blocks}, {"is_first", equal(shift, top)}});
      script.dispatch(2 * rows, arguments, fill(pick_form, blanks));
      script.set(shift, shift - 8);
    });
  });
}

}  // namespace weft::gpu
