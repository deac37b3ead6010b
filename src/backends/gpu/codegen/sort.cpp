// A stable merge sort. Short runs are sorted by counting. Then each pass doubles their length, a thread finding where
// its piece of the merged run begins by bisection, as in the Merge Path algorithm.
#include "backends/gpu/codegen/kernels.hpp"
#include "backends/gpu/codegen/operators.hpp"

namespace weft::gpu {
namespace {

constexpr std::int64_t piece = 16;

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

}  // namespace

Sorted sort_rows(Script& script, ir::ArrayId source, bool with_positions) {
  const std::size_t last = script.rank(source) - 1;
  const Size rows = script.count(source, 0, last);
  const Size length = script.count(source, last, last + 1);
  const auto pair = [&](DType type, const Size& count) {
    return std::array{script.scratch(type, count), script.scratch(type, count)};
  };
  const std::array values = pair(script.type(source), rows * length);
  const std::array positions = pair(DType::int64, with_positions ? rows * length : 0);
  const Blanks blanks{{"T", stored_type_name(script.type(source))},
                      {"piece", std::to_string(piece)},
                      {"hasPositions", with_positions ? "true" : "false"}};
  script.for_each(rows * length,
                  {{{"values", values[0]}, {"positions", positions[0]}}, {{"source", source}}, {{"length", length}}},
                  fill(runs_form, blanks));
  const Size width = script.hold(piece);
  script.repeat_while(width < length, [&] {
    script.for_each(rows * ceil_divide(length, piece),
                    {{{"values", values[1]}, {"positions", positions[1]}},
                     {{"source", values[0]}, {"sources", positions[0]}},
                     {{"length", length}, {"pieces", ceil_divide(length, piece)}, {"width", width}}},
                    fill(merge_form, blanks));
    script.exchange(values[0], values[1]);
    script.exchange(positions[0], positions[1]);
    script.set(width, 2 * width);
  });
  return {values[0], with_positions ? std::optional(positions[0]) : std::nullopt};
}

void write(const ir::Sort& sort, Script& script) {
  const Sorted sorted = sort_rows(script, sort.source, sort.gives_positions);
  script.for_each(script.count(sort.source, 0, script.rank(sort.source)),
                  {{{"result", script.result()}}, {{"sorted", sorted.positions.value_or(sorted.values)}}, {}},
                  "result[w] = sorted[w];");
}

}  // namespace weft::gpu
