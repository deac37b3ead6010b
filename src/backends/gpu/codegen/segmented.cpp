// Operations on the segments of a ragged array, other than reductions.
#include "backends/gpu/codegen/kernels.hpp"
#include "backends/gpu/codegen/sort.hpp"

namespace weft::gpu {
namespace {

constexpr std::string_view owner_form = R"(
  idx low = 0, high = segments - 1;
  while (low < high) {
    const idx middle = (low + high) / 2;
    if (offsets[middle + 1] <= $element) low = middle + 1; else high = middle;
  }
  result[w] = low;)";

constexpr std::string_view segment_scan_form = R"(
  const idx output = w;
  idx begin, end;
  $range
  $P a = $identity;
  for (idx k = begin; k < end; ++k) {
    const $P b = ($P)$toTotal(source[k]);
    a = $inOrder;
    result[k] = $toResult(a);
  })";

// All the values are sorted, and then their segments, which keeps the first order within each.
void sort_segments(const ir::Segmented& segmented, const Size& segments, Script& script) {
  const Size length = script.count(segmented.source);
  const ir::ArrayId by_value = sort_vector(script, segmented.source).positions;
  const ir::ArrayId owners = script.scratch(DType::int64, length);
  script.for_each(
      length,
      {{{"result", owners}}, {{"offsets", segmented.offsets}, {"by_value", by_value}}, {{"segments", segments}}},
      fill(owner_form, {{"element", "by_value[w]"}}));
  const Sorted by_owner = sort_positions(script, owners, length, segments);
  script.for_each(length,
                  {{{"result", script.result()}},
                   {{"source", segmented.source},
                    {"offsets", segmented.offsets},
                    {"by_value", by_value},
                    {"by_owner", by_owner.positions},
                    {"owners", by_owner.values}},
                   {}},
                  segmented.action == ir::Segmented::Action::sort
                      ? "result[w] = source[by_value[by_owner[w]]];"
                      : "result[w] = by_value[by_owner[w]] - offsets[owners[w]];");
}

}  // namespace

void write(const ir::Segmented& segmented, Script& script) {
  using enum ir::Segmented::Action;
  const Size segments = script.count(segmented.offsets) - 1;
  const Size length = script.count(script.result());
  if (segmented.action == reduce) return reduce_segments(segmented, script);
  if (segmented.action == owners) {
    return script.for_each(length,
                           {{{"result", script.result()}}, {{"offsets", segmented.offsets}}, {{"segments", segments}}},
                           fill(owner_form, {{"element", "w"}}));
  }
  if (segmented.action != scan) return script.when(segments > 0, [&] { sort_segments(segmented, segments, script); });
  const DType type = script.type(segmented.source);
  script.for_each(segments,
                  {{{"result", script.result()}},
                   {{"source", segmented.source}, {"offsets", segmented.offsets}},
                   {{"length", length}}},
                  fill(fill(segment_scan_form, {{"range", std::string(segment_range)}}),
                       Accumulator(script.dialect, segmented.kind, type, type).blanks));
}

}  // namespace weft::gpu
