// A GPU sorts long rows by radix, a byte at a time from the lowest. Each tile counts its digits, a scan of the counts
// tells where they go, and each tile sorts itself in local memory, so that it writes whole runs.
//
// Other rows are merged. Short runs are sorted by counting. Then each pass doubles their length, a thread finding where
// its piece of the merged run begins by bisection, as in the Merge Path algorithm.
#include "backends/gpu/codegen/sort.hpp"

#include <cmath>

#include "backends/gpu/codegen/kernels.hpp"
#include "backends/gpu/codegen/operators.hpp"

namespace weft::gpu {
namespace {

constexpr std::int64_t piece = 16;
constexpr std::int64_t keys_per_thread = 8;
constexpr std::int64_t digits = 256;
constexpr int least_radix_threads = 16;

constexpr std::string_view runs_form = R"(
  const idx own = REMAINDER(length, w);
  const idx begin = w - own % $piece;
  const idx end = MIN(begin + $piece, w - own + length);
  const $T x = source[w];
  idx place = begin;
  for (idx k = begin; k < end; ++k) place += k < w ? !IS_BEFORE(x, source[k]) : IS_BEFORE(source[k], x);
  values[place] = x;
  if ($hasPositions) positions[place] = own;)";

constexpr std::string_view merge_form = R"(
  const idx row = QUOTIENT(pieces, w) * length;
  const idx first = REMAINDER(pieces, w) * $piece;
  const idx begin = row + (first & -2 * width);
  const idx middle = MIN(begin + width, row + length);
  const idx end = MIN(middle + width, row + length);
  const idx taken = row + first - begin;
  idx low = MAX(taken - (end - middle), 0), high = MIN(taken, middle - begin);
  while (low < high) {
    const idx left = (low + high) / 2;
    if (IS_BEFORE(source[middle + taken - left - 1], source[begin + left])) high = left; else low = left + 1;
  }
  idx a = begin + low, b = middle + taken - low;
  for (idx k = row + first; k < MIN(row + first + $piece, end); ++k) {
    const idx from = a == middle || (b < end && IS_BEFORE(source[b], source[a])) ? b++ : a++;
    values[k] = source[from];
    if ($hasPositions) positions[k] = sources[from];
  })";

// Both zeros have one key, and NaN the greatest.
constexpr std::string_view tile_form = R"(
  LOCAL u8 digits[$tile];
  const idx row = QUOTIENT(tiles, GROUP), tile = REMAINDER(tiles, GROUP);
  const idx begin = row * length + tile * $tile;
  const i32 count = (i32)MIN(length - tile * $tile, $tile);
  for (i32 k = THREAD; k < $tile; k += THREADS) {
    const $T given = source[begin + MIN(k, count - 1)];
    const $T x = given == 0 ? 0 : given;
    digits[k] = k >= count || x != x ? 255 : (u8)(($K)($key) >> shift);
  })";

constexpr std::string_view digit_count_form = R"(
  LOCAL u32 bins[256];
  for (i32 k = THREAD; k < 256; k += THREADS) bins[k] = 0;
  BARRIER();
  for (i32 k = THREAD; k < $tile; k += THREADS) {
    const i32 bin = k < count ? digits[k] : -1;
    $countBin
  }
  BARRIER();
  for (i32 k = THREAD; k < 256; k += THREADS) counts[(row * 256 + k) * tiles + tile] = bins[k];)";

// The tile is sorted by each half of the byte in turn. A thread counts its own keys, and so needs no atomics.
constexpr std::string_view distribute_form = R"(
  LOCAL u16 order[$tile];
  LOCAL u16 counters[16 * THREADS];
  LOCAL u16 shares[THREADS];
  LOCAL u16 sixteens[THREADS / 16];
  LOCAL u16 ends[256];
  for (i32 low = 0; low < 8; low += 4) {
    i32 own[$each], counter[$each];
    BARRIER();
    for (i32 k = 0; k < 16; ++k) counters[k * THREADS + THREAD] = 0;
    UNROLL for (i32 j = 0; j < $each; ++j) {
      own[j] = low == 0 ? THREAD * $each + j : order[THREAD * $each + j];
      counter[j] = (digits[own[j]] >> low & 15) * THREADS + THREAD;
      ++counters[counter[j]];
    }
    BARRIER();
    i32 total = 0;
    for (i32 k = 0; k < 16; ++k) total += counters[THREAD * 16 + k];
    shares[THREAD] = (u16)total;
    BARRIER();
    total = 0;
    for (i32 k = THREAD / 16 * 16; k < THREAD; ++k) total += shares[k];
    if (THREAD % 16 == 15) sixteens[THREAD / 16] = (u16)(total + shares[THREAD]);
    BARRIER();
    for (i32 k = 0; k < THREAD / 16; ++k) total += sixteens[k];
    for (i32 k = 0; k < 16; ++k) {
      const i32 more = counters[THREAD * 16 + k];
      counters[THREAD * 16 + k] = (u16)total;
      total += more;
    }
    BARRIER();
    UNROLL for (i32 j = 0; j < $each; ++j) order[counters[counter[j]]++] = (u16)own[j];
  }
  BARRIER();
  for (i32 k = THREAD; k < count; k += THREADS) {
    if (k + 1 == count || digits[order[k + 1]] != digits[order[k]]) ends[digits[order[k]]] = (u16)(k + 1);
  }
  BARRIER();
  for (i32 k = THREAD; k < count; k += THREADS) {
    const i32 from = order[k], digit = digits[from];
    const idx to = row * length + (idx)totals[(row * 256 + digit) * tiles + tile] - (ends[digit] - k);
    values[to] = source[begin + from];
    if ($hasPositions) positions[to] = shift == 0 ? tile * $tile + from : sources[begin + from];
  })";

class SortWriter {
 public:
  /// The results are scratch arrays, but for the one that is given.
  SortWriter(Script& script, ir::ArrayId source, const Size& rows, const Size& length, bool with_positions,
             std::optional<ir::ArrayId> result = {})
      : script_(script),
        rows_(rows),
        length_(length),
        sorted_{result && !with_positions ? *result : script.scratch(script.type(source), rows * length),
                result && with_positions ? *result : script.scratch(DType::int64, with_positions ? rows * length : 0)},
        values_(script, source, sorted_.values, rows * length),
        positions_(script, script.scratch(DType::int64, 0), sorted_.positions, with_positions ? rows * length : 0),
        blanks_(key_blanks(script.type(source))) {
    blanks_.insert({{"piece", std::to_string(piece)},
                    {"each", std::to_string(keys_per_thread)},
                    {"tile", std::to_string(tile())},
                    {"countBin", std::string(count_bin_form)},
                    {"hasPositions", with_positions ? "true" : "false"}});
  }

  Sorted by_merging() {
    const Size width = script_.hold(piece);
    pass(length_ < piece + 1, {},
         [&](const Arguments& arguments) { script_.for_each(rows_ * length_, arguments, fill(runs_form, blanks_)); });
    script_.repeat_while(width < length_, [&] {
      const Size pieces = ceil_divide(length_, piece);
      pass(length_ < 2 * width + 1, {{"pieces", pieces}, {"width", width}},
           [&](const Arguments& arguments) { script_.for_each(rows_ * pieces, arguments, fill(merge_form, blanks_)); });
      script_.set(width, 2 * width);
    });
    return sorted_;
  }

  /// The keys differ only in their lowest `bytes`.
  Sorted by_best_method(const Size& bytes) {
    if (script_.schedule.threads < least_radix_threads || script_.schedule.local_bytes < 10 * tile())
      return by_merging();
    const Size is_long = length_ > tile();
    script_.when(is_long, [&] { by_radix(bytes); });
    script_.when(1 - is_long, [&] { by_merging(); });
    return sorted_;
  }

 private:
  std::int64_t tile() const { return keys_per_thread * script_.schedule.threads; }

  void pass(const Size& is_last, Arguments::Named<Size> numbers, const std::function<void(Arguments)>& run) {
    values_.begin(is_last);
    positions_.begin(is_last);
    numbers.emplace_back("length", length_);
    run({{{"values", values_.to}, {"positions", positions_.to}},
         {{"source", values_.from}, {"sources", positions_.from}},
         std::move(numbers)});
    values_.end();
    positions_.end();
  }

  void by_radix(const Size& bytes) {
    const Size tiles = script_.hold(ceil_divide(length_, tile()));
    const ir::ArrayId counts = script_.scratch(DType::uint32, rows_ * digits * tiles);
    const ir::ArrayId totals = script_.scratch(DType::int64, rows_ * digits * tiles);
    const Size shift = script_.hold(0);
    script_.repeat_while(shift < 8 * bytes, [&] {
      pass(equal(shift + 8, 8 * bytes), {{"tiles", tiles}, {"shift", shift}}, [&](Arguments arguments) {
        script_.dispatch(rows_ * tiles, {{{"counts", counts}}, {{"source", values_.from}}, arguments.numbers},
                         fill(std::string(tile_form).append(digit_count_form), blanks_));
        sum_rows(script_, counts, totals, rows_, digits * tiles);
        arguments.read.emplace_back("totals", totals);
        script_.dispatch(rows_ * tiles, arguments, fill(std::string(tile_form).append(distribute_form), blanks_));
      });
      script_.set(shift, shift + 8);
    });
  }

  Script& script_;
  Size rows_;
  Size length_;
  Sorted sorted_;
  PingPong values_;
  PingPong positions_;
  Blanks blanks_;
};

SortWriter sorter_of_rows(Script& script, ir::ArrayId source, bool with_positions, std::optional<ir::ArrayId> result) {
  const std::size_t last = script.rank(source) - 1;
  return {script, source, script.count(source, 0, last), script.count(source, last, last + 1), with_positions, result};
}

}  // namespace

Blanks key_blanks(DType type) {
  const ir::Bits top = ir::Bits{1} << (8 * size_of(type) - 1);
  const Blanks parts{{"sign", literal(DType::uint64, is_float(type) || is_signed_integer(type) ? top : 0)},
                     {"all", literal(DType::uint64, 2 * top - 1)},
                     {"bits", "(u64)" + to_word(type, "x")}};
  const auto nan = is_float(type) ? literal(type, ir::convert(ir::to_bits(std::nan("")), DType::float64, type)) : "0";
  return {{"T", stored_type_name(type)},
          {"K", size_of(type) == 8 ? "u64" : "u32"},
          {"all", parts.at("all")},
          {"nan", nan},
          {"key", fill(is_float(type) ? "$bits ^ ($bits >= $sign ? $all : $sign)" : "($bits & $all) ^ $sign", parts)},
          {"value",
           from_word(type, fill(is_float(type) ? "(key ^ (key >= $sign ? $sign : $all))" : "(key ^ $sign)", parts))}};
}

Sorted merge_sort(Script& script, ir::ArrayId source, bool with_positions) {
  return sorter_of_rows(script, source, with_positions, {}).by_merging();
}

Sorted sort_vector(Script& script, ir::ArrayId source) {
  return sorter_of_rows(script, source, true, {})
      .by_best_method(static_cast<std::int64_t>(size_of(script.type(source))));
}

Sorted sort_positions(Script& script, ir::ArrayId positions, const Size& length, const Size& limit) {
  const ir::ArrayId keys = script.scratch(DType::uint64, length);
  script.for_each(length, {{{"keys", keys}}, {{"positions", positions}}, {{"limit", limit}}},
                  "keys[w] = MIN((u64)positions[w], (u64)limit);");
  const Size bytes = script.hold(1);
  const Size rest = script.hold(limit / digits);
  script.repeat_while(rest > 0, [&] {
    script.set(bytes, bytes + 1);
    script.set(rest, rest / digits);
  });
  return SortWriter(script, keys, 1, length, true).by_best_method(bytes);
}

void write(const ir::Sort& sort, Script& script) {
  sorter_of_rows(script, sort.source, sort.gives_positions, script.result())
      .by_best_method(static_cast<std::int64_t>(size_of(script.type(sort.source))));
}

}  // namespace weft::gpu
