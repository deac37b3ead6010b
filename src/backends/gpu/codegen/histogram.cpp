// Scatters by atomics, where the order cannot change the bits: sums of integers, and minima and maxima of up to 32
// bits. A bin is two words of 32 bits, since OpenCL need have no wider atomics. With few bins, a group fills its own
// first.
#include "backends/gpu/codegen/kernels.hpp"
#include "backends/gpu/codegen/sort.hpp"
#include "ir/reduction.hpp"

namespace weft::gpu {
namespace {

constexpr std::int64_t values_per_thread = 16;
constexpr std::int64_t max_histogram_groups = 1024;

// These put the u64 `word` into bin `at` of `$bins`.
constexpr std::string_view add_form = R"(
  const u32 low = (u32)word;
  const u32 high = (u32)(word >> 32) + (ATOMIC_ADD($bins[2 * at], low) > ~low ? 1 : 0);
  if (high != 0) ATOMIC_ADD($bins[2 * at + 1], high);)";
constexpr std::string_view raise_form = "ATOMIC_MAX($bins[2 * at], (u32)word);";

constexpr std::string_view histogram_form = R"(
  LOCAL u32 own[2 * $room];
  const i32 local_bins = bins <= $room ? (i32)bins : 0;
  for (i32 k = THREAD; k < 2 * local_bins; k += THREADS) own[k] = 0;
  BARRIER();
  for (idx k = GROUP * THREADS + THREAD; k < length; k += groups * THREADS) {
    const i64 at = positions[k];
    const $T x = values[k];
    const u64 word = $word;
    if (at < 0 || at >= bins || word == 0) continue;
    if (local_bins > 0) {
      $intoOwn
    } else {
      $intoCommon
    }
  }
  BARRIER();
  for (i32 at = THREAD; at < local_bins; at += THREADS) {
    const u64 word = (u64)own[2 * at + 1] << 32 | own[2 * at];
    if (word == 0) continue;
    $intoCommon
  })";

constexpr std::string_view onto_base_form = R"(
  const u64 word = (u64)common[2 * w + 1] << 32 | common[2 * w];
  const u64 key = word ^ $flip;
  const $P x = $fromWord;
  $P total = ($P)base[w];
  if (word != 0) {
    $join
  }
  result[w] = total;)";

}  // namespace

bool write_with_atomics(const ir::Scatter& scatter, Script& script) {
  const DType type = script.type(scatter.base);
  const bool adds = scatter.kind == ir::Reduction::sum;
  if (script.schedule.is_serial() || ir::depends_on_order(scatter.kind, type) || (!adds && size_of(type) > 4))
    return false;

  Blanks blanks = key_blanks(type);
  blanks.merge(Accumulator(script.dialect, scatter.kind, type, type).blanks);
  blanks["flip"] = scatter.kind == ir::Reduction::min ? blanks["all"] : "0";
  const std::string_view into = adds ? add_form : raise_form;
  const Blanks parts{{"room", std::to_string(script.schedule.local_bytes / 16)},
                     {"word", adds ? "(u64)x" : "x != x ? $all : ($key) ^ $flip"},
                     {"fromWord", adds ? "key" : "$value"},
                     {"intoOwn", fill(into, {{"bins", "own"}})},
                     {"intoCommon", fill(into, {{"bins", "common"}})}};

  const Size bins = script.count(scatter.base);
  const Size length = script.count(scatter.values);
  const Size groups = least(ceil_divide(length, values_per_thread * script.schedule.threads), max_histogram_groups);
  const ir::ArrayId common = script.scratch(DType::uint32, 2 * bins);
  write_zeros(script, common, 2 * bins);
  script.dispatch(groups,
                  {{{"common", common}},
                   {{"positions", scatter.positions}, {"values", scatter.values}},
                   {{"bins", bins}, {"length", length}, {"groups", groups}}},
                  fill(fill(histogram_form, parts), blanks));
  script.for_each(bins, {{{"result", script.result()}}, {{"base", scatter.base}, {"common", common}}, {}},
                  fill(fill(onto_base_form, parts), blanks));
  return true;
}

}  // namespace weft::gpu
